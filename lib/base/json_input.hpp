#pragma once

#include <string_view>

#include "base/error.hpp"
#include "base/json.hpp"

namespace kf {

/// JSON from a host or a plug-in. Throws bad_input, beginning with `origin`, for text that is not JSON or is
/// nested deeply enough to overflow a stack.
inline Json parse_json_input(std::string_view text, std::string_view origin) {
  constexpr int deepest = 32;
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > deepest) fail_input("{}: the JSON is nested too deeply", origin);
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail_input("{}: not JSON: {}", origin, message.substr(message.find(' ') + 1));
  }
}

}  // namespace kf
