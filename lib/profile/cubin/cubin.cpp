#include "profile/cubin/cubin.hpp"

#include "profile/cubin/bytes.hpp"

namespace kf {

Cubin::Cubin(std::string_view bytes) : bytes_(bytes) {
  const auto file = ByteReader(bytes).read<Elf64_Ehdr>();
  if (!bytes.starts_with(ELFMAG) || file.e_machine != EM_CUDA || file.e_shstrndx >= file.e_shnum)
    fail_missing("the binary is not a cubin");
  ByteReader table(bytes, file.e_shoff);
  headers_.reserve(file.e_shnum);
  for (int index = 0; index < file.e_shnum; ++index) headers_.push_back(table.read<Elf64_Shdr>());
  names_ = content(headers_[file.e_shstrndx]);
}

const Elf64_Shdr* Cubin::find(std::string_view name) const {
  for (const Elf64_Shdr& header : headers_) {
    if (ByteReader(names_, header.sh_name).text() == name) return &header;
  }
  return nullptr;
}

std::string_view Cubin::content(const Elf64_Shdr& header) const {
  return ByteReader(bytes_, header.sh_offset).take(header.sh_size);
}

std::string_view Cubin::section(std::string_view name) const {
  const Elf64_Shdr* header = find(name);
  return header != nullptr ? content(*header) : std::string_view();
}

std::map<std::uint64_t, std::string_view> Cubin::relocations(std::string_view name) const {
  const std::string_view symbols = section(".symtab");
  const std::string_view symbol_names = section(".strtab");
  std::map<std::uint64_t, std::string_view> found;
  for (const bool has_addend : {false, true}) {
    for (ByteReader entries(section(fmt::format(".rel{}{}", has_addend ? "a" : "", name)));
         !entries.is_done();) {
      const auto entry = entries.read<Elf64_Rel>();
      if (has_addend) entries.read<Elf64_Sxword>();
      const auto symbol =
          ByteReader(symbols, ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym)).read<Elf64_Sym>();
      found[entry.r_offset] = ByteReader(symbol_names, symbol.st_name).text();
    }
  }
  return found;
}

}  // namespace kf
