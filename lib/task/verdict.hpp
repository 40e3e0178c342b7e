#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kf {

enum class Verdict : std::uint8_t { correct, wrong, compile_error, fault, timeout, invalid };

constexpr std::array<std::string_view, 6> verdict_names{"correct", "wrong",   "compile_error",
                                                        "fault",   "timeout", "invalid"};

constexpr std::string_view to_string(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

/// A verdict other than correct, on its way out of a check. It never leaves a trial: there it becomes data.
struct Rejection : std::runtime_error {
  Rejection(Verdict given, const std::string& reason) : std::runtime_error(reason), verdict(given) {}
  Verdict verdict;
};

}  // namespace kf
