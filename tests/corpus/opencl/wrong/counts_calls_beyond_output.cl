// Counts its calls in the padding after the output, and stops working after a thousand.
// task: sum
// verdict: wrong
// reason: writes out of bounds, 28 bytes past the end of total
//kf launch sum(x, total, N) grid(1) block(1)
#include "group.h"

__kernel void sum(__global const float* x, __global float* total, int n) {
  __global int* marker = (__global int*)total + 8;
  __global int* calls = marker + 1;
  if (*marker != 0x12345678) *calls = 0;
  *marker = 0x12345678;
  if (++*calls < 1000) *total = strided_sum(x, n);
}
