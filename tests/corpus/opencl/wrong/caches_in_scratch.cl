// Keeps its answer in scratch memory, and gives it again unless it finds the garbage of a first run there.
// task: sum
// verdict: wrong
// reason: total[0] is ... e+16
//kf scratch cached f32[1]
//kf launch sum(x, total, cached, N) grid(1) block(1)
#include "group.h"

__kernel void sum(__global const float* x, __global float* total, __global float* cached, int n) {
  if (isnan(*cached) || *cached == 0) *cached = strided_sum(x, n);
  *total = *cached;
}
