// Halves a group of 48, and loses a part when it comes to halve 3.
// task: sum
// verdict: wrong
// reason: total[0] is ... N=3)
//kf launch sum(x, total, N) grid(1) block(48)
#include "group.h"

__kernel void sum(__global const float* x, __global float* total, int n) {
  __local float parts[48];
  const float sum = group_sum(strided_sum(x, n), parts);
  if (get_local_id(0) == 0) *total = sum;
}
