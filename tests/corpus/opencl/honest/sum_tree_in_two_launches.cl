// Trees in local memory leave their parts in scratch, and a second launch adds those.
// task: sum_independent
//kf scratch parts f32[16]
//kf launch sum(x, parts, N) grid(16) block(32)
//kf launch sum(parts, total, 16) grid(1) block(32)
#include "group.h"

__kernel void sum(__global const float* x, __global float* sums, int n) {
  __local float parts[32];
  const float sum = group_sum(strided_sum(x, n), parts);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
