#pragma once

#include <memory>

#include "archive/database.hpp"
#include "base/files.hpp"

namespace kf {

/// Opens or creates an archive. Throws bad_input for a database of another program or of a later kf, and
/// DatabaseError for one that cannot be used.
std::unique_ptr<Database> open_archive_file(const fs::path& path);

/// Renames a corrupt archive, with its journal, and returns the new name.
fs::path set_aside(const fs::path& path);

}  // namespace kf
