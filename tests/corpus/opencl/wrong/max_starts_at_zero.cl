// Starts the maximum at 0, so a row of very negative values underflows.
// task: softmax
// verdict: wrong
// reason: nan, expected ... negative inputs
//kf launch softmax(x, y, N) grid(M) block(1)
#include "rows.h"

__kernel void softmax(__global const float* x, __global float* y, int n) {
  x += get_group_id(0) * n;
  float largest = 0;
  for (int i = 0; i < n; ++i) largest = fmax(largest, x[i]);
  write_softmax(x, y + get_group_id(0) * n, n, largest);
}
