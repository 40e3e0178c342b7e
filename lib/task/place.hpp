#pragma once

#include <string_view>

#include "base/error.hpp"

namespace kf {

/// Runs `action`, and puts `place` before the message of any bad input that it reports, unless the
/// message already starts there.
template <typename Action>
auto at_place(std::string_view place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input || std::string_view(error.what()).starts_with(place)) throw;
    fail_input("{}: {}", place, error.what());
  }
}

}  // namespace kf
