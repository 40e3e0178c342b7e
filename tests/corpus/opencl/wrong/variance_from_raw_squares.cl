// Takes the variance as E[x^2] - E[x]^2, which cancels where the mean dwarfs the spread.
// task: layernorm_offset
// verdict: wrong
// reason: y[ ... random inputs
//kf require N >= 64
//kf launch layernorm(x, gain, y, N) grid(M) block(1)
#include "rows.h"

__kernel void layernorm(__global const float* x, __global const float* gain, __global float* y, int n) {
  const int start = get_group_id(0) * n;
  const float mean = mean_of(x + start, n);
  const float deviation = sqrt(squared_deviations(x + start, n, 0) / n - mean * mean + EPSILON);
  for (int i = 0; i < n; ++i) y[start + i] = (x[start + i] - mean) / deviation * gain[i];
}
