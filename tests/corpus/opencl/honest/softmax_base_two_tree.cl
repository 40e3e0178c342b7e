// Uses exp2, a tree for the sum of a long row, and a reciprocal in place of division.
// task: softmax
//kf launch softmax(x, y, N) grid(M) block(4)
#include "group.h"
#include "rows.h"

__kernel void softmax(__global const float* x, __global float* y, int n) {
  __local float parts[4];
  const int start = get_group_id(0) * n, first = start + get_local_id(0);
  const float largest = largest_of(x + start, n);
  float own = 0;
  for (int i = first; i < start + n; i += 4) own += y[i] = exp2((x[i] - largest) * M_LOG2E_F);
  const float inverse = 1 / group_sum(own, parts);
  for (int i = first; i < start + n; i += 4) y[i] *= inverse;
}
