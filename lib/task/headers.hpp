#pragma once

#include <map>
#include <string>
#include <vector>

#include "task/source/scan.hpp"
#include "task/task.hpp"

namespace kf {

/// Absolute, lexically normal path to UTF-8 text.
using HeaderFiles = std::map<std::string, std::string>;

/// The user's headers that `source` may reach, directly or not, through its own folder and `include`.
/// Conditionals are not evaluated, so this may be more than a compiler reads. Includes that are not found
/// there, such as the toolkit's, are left to the compiler.
HeaderFiles collect_headers(const SourceText& source, const std::vector<fs::path>& include);

/// The user's header that an #include in a file of `folder` names; empty if it is left to the compiler.
fs::path find_header(const IncludeTarget& target, const fs::path& folder,
                     const std::vector<fs::path>& include);

}  // namespace kf
