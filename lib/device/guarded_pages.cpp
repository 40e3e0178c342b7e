#include "device/guarded_pages.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kf {

GuardedPages::GuardedPages(std::int64_t bytes, Placement placement)
    : layout_(bytes, placement, ::sysconf(_SC_PAGESIZE)),
      reserved_(static_cast<char*>(
          ::mmap(nullptr, layout_.reserved_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (reserved_ != MAP_FAILED) {
    if (::mprotect(reserved_ + GuardLayout::unmapped_bytes, layout_.mapped_bytes, PROT_READ | PROT_WRITE) ==
        0)
      return;
    ::munmap(reserved_, layout_.reserved_bytes());
  }
  throw DeviceError(DeviceError::Kind::out_of_memory,
                    fmt::format("cannot allocate {} bytes: out of memory", bytes));
}

GuardedPages::~GuardedPages() {
  ::munmap(reserved_, layout_.reserved_bytes());
}

void GuardedPages::protect(Protection protection) {
  int access = PROT_READ | PROT_WRITE;
  if (protection == Protection::read_only) access = PROT_READ;
  if (protection == Protection::sealed) access = PROT_NONE;
  ::mprotect(reserved_ + GuardLayout::unmapped_bytes, layout_.mapped_bytes, access);
}

}  // namespace kf
