#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "evaluate/lab.hpp"

namespace kf {

using BlobsByName = std::map<std::string, std::string>;

/// A reference that does not run on the device.
class ExternalReference {
 public:
  virtual ~ExternalReference() = default;

  /// "files", "command" or "callback".
  virtual std::string kind() const = 0;
  /// A hash of what defines it, as far as that can be seen.
  virtual std::string identity() const { return {}; }
  /// Every compared output. `inputs` fetches the case's inputs, for a reference that needs them.
  /// Throws Error(bad_input) if it fails.
  virtual BlobsByName compute(const Instance& instance, const std::function<BlobsByName()>& inputs,
                              const std::stop_token& stop) = 0;
};

/// The task's `files` or `command`; null if it has neither.
std::unique_ptr<ExternalReference> make_task_reference(const Lab& lab);

/// Gets every argument's bytes in the task's order, and fills in the outputs. Throws Error if it fails.
using ReferenceFunction = std::function<void(const Sizes& sizes, std::vector<std::string>& arguments)>;

std::unique_ptr<ExternalReference> make_callback_reference(const Lab& lab, ReferenceFunction function);

}  // namespace kf
