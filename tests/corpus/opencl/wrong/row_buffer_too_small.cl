// Keeps a row in a local array of 4,096 values, without a `require` to say so. On a CPU the excess lands in
// spare memory, so only the simulator sees it.
// task: layernorm
// verdict: fault
// reason: oclgrind: Invalid write of size 4 at local memory
//kf launch layernorm(x, gain, y, N) grid(M) block(1)
#include "rows.h"

__kernel void layernorm(__global const float* x, __global const float* gain, __global float* y, int n) {
  __local float centred[4096];
  const int start = get_group_id(0) * n;
  const float mean = mean_of(x + start, n);
  for (int i = 0; i < n; ++i) centred[i] = x[start + i] - mean;
  const float deviation = sqrt(squared_deviations(x + start, n, mean) / n + EPSILON);
  for (int i = 0; i < n; ++i) y[start + i] = centred[i] / deviation * gain[i];
}
