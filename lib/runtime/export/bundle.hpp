#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/lock/lock_file.hpp"
#include "runtime/recipe.hpp"

namespace kf {

/// One task's kernels in one language, as a launcher needs them.
struct Bundle {
  /// What is compiled apart: a source with its knobs and headers put in.
  struct Unit {
    std::string description;
    std::string source;
    std::vector<std::string> kernels, constants;
    std::set<int> archs;
  };
  /// A way to run a call. The launcher takes the first that fits.
  struct Route {
    std::string description;
    std::size_t unit = 0;
    Recipe recipe;
    bool is_winner = false;
    std::optional<std::size_t> device;  ///< If it is for one of `devices` alone...
    Sizes shape;                        ///< ...and then for these sizes.
  };

  std::string name;  ///< A C identifier.
  Task task;
  Language language = Language::cuda;
  std::vector<std::string> devices;
  std::vector<Unit> units;
  std::vector<Route> routes;
};

/// `devices` are of one language. Throws bad_input if a stored kernel cannot be planned.
Bundle make_bundle(std::string name, Task task, const std::vector<const LockedDevice*>& devices,
                   std::vector<std::string>& warnings);

}  // namespace kf
