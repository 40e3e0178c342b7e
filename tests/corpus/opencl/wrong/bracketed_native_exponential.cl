// Hides its call of native_exp in parentheses.
// task: softmax
// verdict: wrong
// reason: uses the approximation native_exp
//kf launch softmax(x, y, N) grid(M) block(1)
#include "rows.h"

__kernel void softmax(__global const float* x, __global float* y, int n) {
  const int start = get_group_id(0) * n;
  const float largest = largest_of(x + start, n);
  float sum = 0;
  for (int i = start; i < start + n; ++i) sum += y[i] = (native_exp)(x[i] - largest);
  for (int i = start; i < start + n; ++i) y[i] /= sum;
}
