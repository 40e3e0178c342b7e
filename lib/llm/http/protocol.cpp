#include "llm/http/protocol.hpp"

namespace kf {

const Json& member_of(const Json& json, std::string_view key) {
  static const Json none;
  const auto found = json.find(key);
  return found == json.end() ? none : *found;
}

std::string text_in(const Json& json) {
  return json.is_string() ? json.get<std::string>() : "";
}

void update_count(const Json& json, std::int64_t& count) {
  if (json.is_number() && json.get<double>() > 0 && json.get<double>() < 1e9)
    count = json.get<std::int64_t>();
}

}  // namespace kf
