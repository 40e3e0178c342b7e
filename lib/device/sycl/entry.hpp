#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kf/backend.hpp"
#include "task/launch_plan.hpp"

// The host's half of kernels/entry.h, which makes a kernel of each function that a launch names.
namespace kf::sycl {

/// The BuildRequest::compiler of SYCL source. Any other source is kf's own, in OpenCL C.
constexpr std::string_view dpcpp = "dpcpp";

/// Asks for the plan's kernels. A pointer may be global or local, and only the launch says which, so a name
/// is followed by the positions of its local arguments, as in "matmul<16>@3@4".
void request_entries(const LaunchPlan& plan, BuildRequest& request);
/// The source, and after it the lines that instantiate its kernels.
std::string with_entries(const BuildRequest& request);

/// What a kernel's symbol says of it.
struct Entry {
  /// Empty for a symbol that is not an entry's.
  static std::optional<Entry> read(std::string_view symbol);

  KernelSignature signature(const BuildRequest& request, const std::string& symbol) const;
  /// A sycl::local_accessor takes four of the driver's arguments.
  std::size_t driver_argument_count() const;

  std::size_t number = 0;  ///< Its place in BuildRequest::kernels.
  int dimensions = 0;
  std::vector<int> codes;  ///< One for each parameter after the nd_item.
};

/// The launch as the driver takes it. Throws DeviceError(refused) for what SYCL lacks.
Launch driver_launch(const Launch& launch);

}  // namespace kf::sycl
