#include "task/source/planner.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "task/limits.hpp"
#include "task/place.hpp"
#include "task/scalar.hpp"
#include "task/source/scope.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

constexpr std::int64_t max_occupancy = 32;
constexpr std::string_view axis_letters = "xyz";

Dim3 evaluate_dim3(const std::vector<Expression>& extents, const Bindings& bindings, std::int64_t least) {
  Dim3 dims{1, 1, 1};
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    dims.at(axis) = evaluate_count(extents[axis], bindings, least);
  return dims;
}

/// Empty if there is nothing to launch.
std::vector<Dim3> evaluate_grids(const std::vector<Expression>& extents, const Bindings& bindings) {
  const std::string occupancy(occupancy_name);
  std::vector<Dim3> grids;
  if (std::ranges::none_of(extents,
                           [&](const Expression& extent) { return extent.names().contains(occupancy); })) {
    grids.push_back(evaluate_dim3(extents, bindings, 0));
  } else {
    Bindings with_occupancy = bindings;
    for (std::int64_t blocks = 1; blocks <= max_occupancy; ++blocks) {
      with_occupancy[occupancy] = {blocks};
      grids.push_back(evaluate_dim3(extents, with_occupancy, 0));
    }
  }
  if (std::ranges::all_of(grids, [](const Dim3& grid) { return has_item(grid, 0); })) return {};
  for (Dim3& grid : grids) std::ranges::replace(grid, 0, 1);
  return grids;
}

std::string spell_kernel(const KernelName& name, const Bindings& bindings) {
  std::string spelled;
  for (const auto& piece : name) {
    const auto* hole = std::get_if<Expression>(&piece);
    if (hole == nullptr) {
      spelled += std::get<std::string>(piece);
      continue;
    }
    const Value value = hole->evaluate(bindings);
    const auto* text = std::get_if<std::string>(&value.data);
    spelled += text != nullptr ? *text : std::to_string(hole->integer(bindings));
  }
  return spelled;
}

void check_limit(std::string_view what, double amount, std::int64_t limit) {
  if (limit > 0 && amount > static_cast<double>(limit)) {
    fail_input("{} is {:.0f}, but the device's limit is {}", what, amount, limit);
  }
}

void check_against_device(const PlannedLaunch& launch, const DeviceInfo& device) {
  double threads = 1;
  for (const std::int64_t extent : launch.block) threads *= static_cast<double>(extent);
  check_limit("the number of threads in a block", threads, device.max_threads);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t blocks = launch.grids[0][axis];
    check_limit(fmt::format("the block's extent in {}", axis_letters[axis]),
                static_cast<double>(launch.block[axis]), device.max_block[axis]);
    check_limit(fmt::format("the grid's extent in {}", axis_letters[axis]), static_cast<double>(blocks),
                device.max_grid[axis]);
    if (launch.grids.size() == 1 && blocks % launch.cluster[axis] != 0) {
      fail_input("the grid's extent in {} is {}, which is not a multiple of the cluster's {}",
                 axis_letters[axis], blocks, launch.cluster[axis]);
    }
  }
  auto shared_bytes = static_cast<double>(launch.shared_bytes);
  for (const PlannedArgument& argument : launch.arguments)
    shared_bytes += static_cast<double>(argument.local_bytes);
  check_limit("the shared memory of a block, in bytes,", shared_bytes, device.max_shared_bytes);
  constexpr int first_arch_with_clusters = 90;
  if (launch.cluster != Dim3{1, 1, 1} && device.arch != 0 && device.arch < first_arch_with_clusters) {
    fail_input("clusters need sm_{}, but the device is sm_{}", first_arch_with_clusters, device.arch);
  }
}

class LaunchPlanner {
 public:
  LaunchPlanner(const Bindings& bindings, const Instance& instance, const DeviceInfo& device)
      : bindings_(bindings), device_(device), buffers_(instance.buffers) {}

  LaunchPlan plan(const Directives& directives) {
    plan_.zeroed = directives.zeroed;
    for (const ScratchDirective& scratch : directives.scratch) add_scratch(scratch);
    for (const ConstantDirective& constant : directives.constants) {
      plan_.constants.push_back({constant.symbol, plan_argument(constant.source, bindings_)});
    }
    for (const LaunchDirective& launch : directives.launches)
      at_place(launch.place, [&] { add_launch(launch); });
    for (const TensorMapDirective& map : directives.tensor_maps) {
      // One for a launch that these sizes skip need not be legal at these sizes.
      if (!is_passed(map.name)) continue;
      plan_.tensor_maps.push_back(
          at_place(map.place, [&] { return plan_tensor_map(map, buffer(map.buffer), bindings_); }));
    }
    return std::move(plan_);
  }

 private:
  const BufferSpec& buffer(const std::string& name) const {
    const auto found = std::ranges::find(buffers_, name, &BufferSpec::name);
    if (found == buffers_.end()) fail_internal("the instance lacks the buffer {}", name);
    return *found;
  }

  bool is_passed(const std::string& name) const {
    return std::ranges::any_of(plan_.launches, [&](const PlannedLaunch& launch) {
      return std::ranges::count(launch.arguments, name, &PlannedArgument::name) > 0;
    });
  }

  void add_scratch(const ScratchDirective& scratch) {
    const std::int64_t count = evaluate_element_count(scratch.count, scratch.type, bindings_);
    plan_.scratch.push_back({scratch.name, scratch.type, count});
    buffers_.push_back({.name = scratch.name, .type = scratch.type, .dims = {count}});
  }

  void add_launch(const LaunchDirective& directive) {
    if (directive.when && !directive.when->holds(bindings_)) return;
    PlannedLaunch launch;
    launch.grids = evaluate_grids(directive.grid, bindings_);
    if (directive.repeat) launch.repeat = evaluate_count(*directive.repeat, bindings_);
    if (launch.grids.empty() || launch.repeat == 0) return;
    if (launch.repeat > limits::repeat)
      fail_input("repeat({}) exceeds the limit of {}", launch.repeat, limits::repeat);
    launch.place = directive.place;
    launch.kernel = spell_kernel(directive.kernel, bindings_);
    for (const LaunchArgument& argument : directive.arguments)
      launch.arguments.push_back(plan_argument(argument, bindings_));
    launch.block = evaluate_dim3(directive.block, bindings_, 1);
    launch.cluster = evaluate_dim3(directive.cluster, bindings_, 1);
    if (directive.shared) launch.shared_bytes = evaluate_count(*directive.shared, bindings_);
    launch.cooperative = directive.cooperative;
    // The first launch follows work that is not the candidate's, and older devices cannot overlap.
    launch.overlap = directive.overlap && !plan_.launches.empty() && device_.arch >= 90;
    launch.swaps = directive.swaps;
    for (const auto& [first, second] : launch.swaps) {
      if (buffer(first).count() == buffer(second).count()) continue;
      fail_input("{} has {} elements and {} has {}, so they cannot swap", first, buffer(first).count(),
                 second, buffer(second).count());
    }
    check_against_device(launch, device_);
    plan_.launches.push_back(std::move(launch));
  }

  const Bindings& bindings_;
  const DeviceInfo& device_;
  std::vector<BufferSpec> buffers_;
  LaunchPlan plan_;
};

}  // namespace

LaunchPlan plan_launches(const Directives& directives, const Bindings& bindings, const Instance& instance,
                         const DeviceInfo& device) {
  return LaunchPlanner(bindings, instance, device).plan(directives);
}

}  // namespace kf
