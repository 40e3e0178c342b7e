#pragma once

#include <memory>

#include "archive/database.hpp"
#include "base/files.hpp"

namespace kf {

/// A temporary archive with every row that can still be read from a corrupt one, but its binaries. It needs
/// neither the file's header, nor its schema, nor its trees.
std::unique_ptr<Database> salvage(const fs::path& path);

/// The end of a message about what `salvage` returned. Empty unless it has trials whose search is lost.
std::string describe_lost_searches(Database& rescued);

}  // namespace kf
