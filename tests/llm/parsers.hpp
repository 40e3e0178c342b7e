#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kf::test {

/// Valid inputs that use much of each format.
std::vector<std::string> llm_parser_samples();

/// Gives `input` to every reader of lib/llm. Anything that is thrown is a fault.
void read_with_llm_parsers(std::string_view input);

}  // namespace kf::test
