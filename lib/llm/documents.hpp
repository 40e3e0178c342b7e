#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "llm/retrieval.hpp"

namespace kf {

/// Cuts a text at its Markdown headings, and long sections again between paragraphs. `name` titles what has
/// no heading.
std::vector<Passage> split_into_passages(std::string_view text, const std::string& name,
                                         const std::string& origin);

/// The passages of a text file, or of those under a folder, whose other files are skipped with a warning.
/// Throws bad_input.
std::vector<Passage> read_documents(const fs::path& path, Warnings& warnings);

}  // namespace kf
