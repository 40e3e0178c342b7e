#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/export/bundle.hpp"

namespace kf {

/// Every exported file holds this in its first line, and no other file is ever replaced.
constexpr std::string_view export_mark = "Written by kf export; changes will be lost.";

struct ExportedFile {
  enum class Role : std::uint8_t { header, launcher, winner, start, copy };
  std::string name;
  Role role = Role::header;
  std::string text;
  std::vector<std::string> flags;  ///< For the compiler.
};

/// The header, the launcher and the kernels, in that order.
std::vector<ExportedFile> write_launcher(const Bundle& bundle);

}  // namespace kf
