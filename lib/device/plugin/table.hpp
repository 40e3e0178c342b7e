#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "base/c_struct.hpp"
#include "kf/plugin.h"

namespace kf::plugin {

/// Loads the library for good, and finds `symbol` in it. Throws Error(missing).
void* find_entry(const std::string& library, const char* symbol);

/// Each member is a name, and whether it is set. Throws Error(missing) for the first that is not.
void require_members(const std::string& library, std::initializer_list<std::pair<const char*, bool>> members);

/// A copy of the table that the library's function `symbol` returns. Only a worker may call this.
template <typename Table>
Table load_table(const std::string& library, const char* symbol, std::string_view type) {
  const auto entry = reinterpret_cast<const Table* (*)()>(find_entry(library, symbol));
  return copy_struct(entry(), fmt::format("{}: {}()", library, symbol), type);
}

/// The library's name and a hash of its contents, so that a rebuilt one is not served the old one's results.
std::string describe_library(const char* name, const std::string& library);

}  // namespace kf::plugin
