#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace kf {

/// A library loaded at run time, so that kf starts on a machine that lacks it. It stays loaded for good,
/// because drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// Tries `folders` in order and then the system's search. Throws Error(missing) with `remedy`.
  SharedLibrary(std::string name, const std::vector<fs::path>& folders, std::string remedy);

  template <typename Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address(symbol));
  }

 private:
  void* address(const char* symbol) const;

  std::string name_;
  std::string remedy_;
  void* handle_ = nullptr;
};

/// The folder of the executable or shared library that holds kf's code.
fs::path own_folder();

}  // namespace kf

#define KF_SYMBOL_TEXT(name) #name
/// Declares a member that points to the function `name` of the member `library`. Vendors' headers rename
/// functions to versioned ones, such as cuMemAlloc_v2, and the extra expansion follows them.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator.
#define KF_IMPORT(name) decltype(&::name) name = library.find<decltype(::name)>(KF_SYMBOL_TEXT(name))
