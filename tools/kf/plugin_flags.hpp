#pragma once

#include <vector>

#include "command.hpp"

namespace kf::cli {

/// `flags`, and those that load a back end from a shared library.
inline std::vector<Flag> with_plugin_flags(std::vector<Flag> flags) {
  flags.insert(flags.end(),
               {{"backend-plugin", "FILE", "A shared library that takes the place of the built-in back ends"},
                {"plugin-read", "PATH", "What else workers may read, for a plug-in; repeatable", true},
                {"plugin-write", "PATH", "What else workers may write, for a plug-in; repeatable", true}});
  return flags;
}

}  // namespace kf::cli
