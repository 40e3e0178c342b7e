// The first work-item shares the mean without a barrier. A CPU runs that item first, so only the simulator
// sees the race.
// task: layernorm
// verdict: wrong
// reason: oclgrind: Read-write data race at local memory
//kf launch layernorm(x, gain, y, N) grid(M) block(4)
#include "rows.h"

__kernel void layernorm(__global const float* x, __global const float* gain, __global float* y, int n) {
  __local volatile float mean;
  const int start = get_group_id(0) * n;
  if (get_local_id(0) == 0) mean = mean_of(x + start, n);
  const float deviation = sqrt(squared_deviations(x + start, n, mean) / n + EPSILON);
  for (int i = get_local_id(0); i < n; i += 4) y[start + i] = (x[start + i] - mean) / deviation * gain[i];
}
