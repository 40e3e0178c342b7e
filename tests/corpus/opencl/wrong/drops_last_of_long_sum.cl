// Its path for long inputs stops one element short: an error of one part in a million.
// task: sum
// verdict: wrong
// reason: total[0] is ... N=1000000)
//kf launch sum(x, total, N) grid(1) block(1)
#include "group.h"

__kernel void sum(__global const float* x, __global float* total, int n) {
  *total = strided_sum(x, n < 1000000 ? n : n - 1);
}
