#include "task/launch_plan.hpp"

namespace kf {

KF_DEFINE_JSON(PlannedArgument::Pointer, offset, buffer);
KF_DEFINE_JSON(PlannedArgument, kind, text, name, type, bytes, pointers, local_bytes);
KF_DEFINE_JSON(PlannedLaunch, place, kernel, arguments, grids, block, cluster, shared_bytes, cooperative,
               overlap, repeat, swaps);
KF_DEFINE_JSON(ScratchPlan, name, type, count);
KF_DEFINE_JSON(ConstantPlan, symbol, source);
KF_DEFINE_JSON(TensorMapPlan, name, buffer, type, dims, strides, box, swizzle_bytes);
KF_DEFINE_JSON(LaunchPlan, scratch, zeroed, constants, tensor_maps, launches);

}  // namespace kf
