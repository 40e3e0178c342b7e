// Splits long sums in two, and counts the element at the seam in both halves.
// task: sum_independent
// verdict: wrong
// reason: total[0] is
//kf launch sum(x, total, N) grid(1) block(1)
#include "group.h"

__kernel void sum(__global const float* x, __global float* total, int n) {
  *total = n < 500000 ? strided_sum(x, n) : strided_sum(x, n / 2 + 1) + strided_sum(x + n / 2, n - n / 2);
}
