#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "commands.hpp"

namespace kf::cli {

using Json = nlohmann::ordered_json;

/// A command's result for a person to read.
std::string summarize(const Invocation& invocation, const Json& result);

/// Microseconds, in the unit that suits them.
std::string format_time(const Json& time_us);
/// "M=4096 N=1024"
std::string format_pairs(const Json& object);
/// Without control characters, so that a name or a compiler's log cannot steer the terminal.
std::string printable(std::string text);

}  // namespace kf::cli
