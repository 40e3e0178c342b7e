#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "base/error.hpp"

namespace kf {

SharedLibrary::SharedLibrary(std::string name, const std::vector<fs::path>& folders, std::string remedy)
    : name_(std::move(name)), remedy_(std::move(remedy)) {
  for (const fs::path& folder : folders) {
    handle_ = ::dlopen((folder / name_).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  handle_ = ::dlopen(name_.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) fail_missing("{}; {}", ::dlerror(), remedy_);
}

void* SharedLibrary::address(const char* symbol) const {
  // As with ordinary linking, a preloaded library comes first: that is how Oclgrind replaces OpenCL.
  void* found = ::dlsym(RTLD_DEFAULT, symbol);
  if (found == nullptr) found = ::dlsym(handle_, symbol);
  if (found == nullptr) fail_missing("{} is too old: it lacks {}; {}", name_, symbol, remedy_);
  return found;
}

namespace {

fs::path find_own_folder() noexcept {
  Dl_info info{};
  link_map* object = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&find_own_folder), &info, reinterpret_cast<void**>(&object),
            RTLD_DL_LINKMAP);
  // The main program has no name of its own in the loader's list.
  const bool is_library = object != nullptr && *object->l_name != '\0';
  std::error_code ignored;
  return fs::canonical(is_library ? object->l_name : "/proc/self/exe", ignored).parent_path();
}

// Found at load time: the loader's path may be relative, and the host may change its working folder.
const fs::path folder_at_load = find_own_folder();

}  // namespace

fs::path own_folder() {
  return folder_at_load;
}

}  // namespace kf
