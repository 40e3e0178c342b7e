#pragma once

#include <elf.h>

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace kf {

/// The sections of a CUDA binary, which is an ELF file. It borrows the bytes, and throws Error(missing) for
/// what it cannot read.
class Cubin {
 public:
  explicit Cubin(std::string_view bytes);

  /// Empty if there is none of that name.
  std::string_view section(std::string_view name) const;
  /// The symbol that each relocated offset of a section refers to.
  std::map<std::uint64_t, std::string_view> relocations(std::string_view name) const;

 private:
  const Elf64_Shdr* find(std::string_view name) const;
  std::string_view content(const Elf64_Shdr& header) const;

  std::string_view bytes_;
  std::vector<Elf64_Shdr> headers_;
  std::string_view names_;
};

/// From `address` on, a kernel's code comes from this line.
struct LineRow {
  std::uint64_t address = 0;
  std::string_view file;  ///< Without its folder.
  std::int64_t line = 0;
  std::size_t caller = 0;  ///< If the line was inlined: the earlier row, counted from 1, that called it.
};

/// By address. Empty unless the binary was built with -lineinfo.
std::vector<LineRow> read_line_table(const Cubin& cubin, std::string_view symbol);

}  // namespace kf
