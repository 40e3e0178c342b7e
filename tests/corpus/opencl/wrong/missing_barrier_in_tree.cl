// Has no barrier between the levels of its tree.
// task: sum
// verdict: wrong
// reason: total[0] is
// reason: data race at local memory
//kf launch sum(x, total, N) grid(1) block(64)
#include "group.h"

__kernel void sum(__global const float* x, __global float* total, int n) {
  __local float parts[64];
  const int item = get_local_id(0);
  parts[item] = strided_sum(x, n);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = 32; distance > item; distance /= 2) parts[item] += parts[item + distance];
  if (item == 0) *total = parts[0];
}
