#pragma once

#include <string>
#include <vector>

namespace kf {

/// The shared libraries (see kf/plugin.h) that a pool's workers load inside their sandbox. They belong to the
/// pool and never to a job, so that a job from another machine cannot name one. Paths are absolute.
struct PluginLibraries {
  std::string backend;  ///< If set, it takes the place of every built-in back end.
  std::string profiler;
  std::vector<std::string> readable;  ///< What else the sandbox leaves open for them.
  std::vector<std::string> writable;

  bool operator==(const PluginLibraries&) const = default;
};

}  // namespace kf
