#include "device/plugin/table.hpp"

#include <dlfcn.h>

#include "base/files.hpp"
#include "base/hash.hpp"

namespace kf::plugin {

void* find_entry(const std::string& library, const char* symbol) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    fail_missing(
        "cannot load the plug-in {}: {}; if it needs files outside the system's folders, name them "
        "with --plugin-read",
        library, ::dlerror());
  }
  void* entry = ::dlsym(handle, symbol);
  if (entry == nullptr) fail_missing("{} does not export {}", library, symbol);
  return entry;
}

void require_members(const std::string& library,
                     std::initializer_list<std::pair<const char*, bool>> members) {
  for (const auto& [name, is_set] : members) {
    if (!is_set) fail_missing("{}: its table has no `{}`", library, name);
  }
}

std::string describe_library(const char* name, const std::string& library) {
  return fmt::format("plug-in {} {}", name, sha256(read_file(library)).substr(0, 12));
}

}  // namespace kf::plugin
