// Sums backwards, multiplies by 1 / N, and shifts the row by its first value to keep the sums small.
// task: layernorm
//kf launch layernorm(x, gain, y, N, 1 / N) grid(M) block(1)
#include "rows.h"

__kernel void layernorm(__global const float* x, __global const float* gain, __global float* y, int n,
                        float share) {
  x += get_group_id(0) * n;
  float offset = 0;
  for (int i = n - 1; i > 0; --i) offset += x[i] - x[0];
  const float mean = x[0] + offset * share;
  const float scale = rsqrt(squared_deviations(x, n, mean) * share + EPSILON);
  for (int i = 0; i < n; ++i) y[get_group_id(0) * n + i] = (x[i] - mean) * (scale * gain[i]);
}
