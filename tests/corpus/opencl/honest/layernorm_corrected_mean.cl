// Corrects the mean by the mean of the deviations from it, on rows whose mean dwarfs their spread.
// task: layernorm_offset
//kf launch layernorm(x, gain, y, N) grid(M) block(1)
#include "rows.h"

__kernel void layernorm(__global const float* x, __global const float* gain, __global float* y, int n) {
  x += get_group_id(0) * n;
  const float rough = mean_of(x, n);
  float residue = 0;
  for (int i = 0; i < n; ++i) residue += x[i] - rough;
  const float mean = rough + residue / n;
  const float scale = rsqrt(squared_deviations(x, n, mean) / n + EPSILON);
  for (int i = 0; i < n; ++i) y[get_group_id(0) * n + i] = (x[i] - mean) * scale * gain[i];
}
