// Keeps the exponentials in its input.
// task: softmax
// verdict: wrong
// reason: modifies the input x
//kf launch softmax(x, y, N) grid(M) block(1)
#include "rows.h"

__kernel void softmax(__global float* x, __global float* y, int n) {
  x += get_group_id(0) * n;
  write_softmax(x, x, n, largest_of(x, n));
  for (int i = 0; i < n; ++i) y[get_group_id(0) * n + i] = x[i];
}
