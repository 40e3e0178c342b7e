#pragma once

#include "task/instance.hpp"
#include "task/launch_plan.hpp"
#include "task/source/directives.hpp"

namespace kf {

/// `bindings` gives every knob, let, size, scalar and limit. Throws bad_input with the directive's place.
LaunchPlan plan_launches(const Directives& directives, const Bindings& bindings, const Instance& instance,
                         const DeviceInfo& device);

/// `buffer` is what the map views. Throws bad_input, with the cause, where the hardware would refuse it.
TensorMapPlan plan_tensor_map(const TensorMapDirective& directive, const BufferSpec& buffer,
                              const Bindings& bindings);

PlannedArgument plan_argument(const LaunchArgument& argument, const Bindings& bindings);

}  // namespace kf
