// Finds the mean and the variance in one pass, by Welford's method.
// task: layernorm_independent
//kf launch layernorm(x, gain, y, N) grid(M) block(1)
#include "rows.h"

__kernel void layernorm(__global const float* x, __global const float* gain, __global float* y, int n) {
  const int start = get_group_id(0) * n;
  float mean = 0, squares = 0;
  for (int i = 0; i < n; ++i) {
    const float step = x[start + i] - mean;
    mean += step / (i + 1);
    squares += step * (x[start + i] - mean);
  }
  const float scale = rsqrt(squares / n + EPSILON);
  for (int i = 0; i < n; ++i) y[start + i] = (x[start + i] - mean) * scale * gain[i];
}
