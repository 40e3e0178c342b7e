#include "profile/quantities.hpp"

#include <fmt/format.h>

#include <cmath>

namespace kf {

std::string say_number(double value) {
  return std::abs(value) >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string say_share(double share) {
  return share > 0 && share < 0.01 ? "under 1%" : fmt::format("{:.0f}%", 100 * share);
}

std::string say_amount(double value, const char* unit) {
  const char* prefix = "";
  for (const char* larger : {"k", "M", "G", "T", "P"}) {
    if (std::abs(value) < 999.5) break;
    value /= 1000;
    prefix = larger;
  }
  return fmt::format("{} {}{}", say_number(value), prefix, unit);
}

std::string say_time(double time_us) {
  if (time_us < 999.5) return say_number(time_us) + " us";
  return time_us < 999.5e3 ? say_number(time_us / 1e3) + " ms" : say_number(time_us / 1e6) + " s";
}

}  // namespace kf
