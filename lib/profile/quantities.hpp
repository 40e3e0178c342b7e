#pragma once

#include <string>

// Numbers as a person would say them, to three digits.
namespace kf {

/// 0.0123, 4.57, 1235
std::string say_number(double value);
/// 0.43 as "43%".
std::string say_share(double share);
/// With a decimal prefix: (3.1e12, "B/s") is "3.1 TB/s".
std::string say_amount(double value, const char* unit);
/// In the unit that suits it.
std::string say_time(double time_us);

}  // namespace kf
