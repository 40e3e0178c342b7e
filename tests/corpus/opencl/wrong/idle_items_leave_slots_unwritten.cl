// Work-items with no values skip their slot in local memory, which the sum reads all the same.
// task: sum
// verdict: wrong
// reason: total[0] is ... N=1)
//kf launch sum(x, total, N) grid(1) block(64)
#include "group.h"

__kernel void sum(__global const float* x, __global float* total, int n) {
  __local float parts[64];
  const int item = get_local_id(0);
  if (item < n) parts[item] = strided_sum(x, n);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item != 0) return;
  float sum = 0;
  for (int i = 0; i < 64; ++i) sum += parts[i];
  *total = sum;
}
