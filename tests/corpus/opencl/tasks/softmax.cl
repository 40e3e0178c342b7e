//kf launch softmax(x, y, N) grid(M) block(1)
#include "rows.h"

__kernel void softmax(__global const float* x, __global float* y, int n) {
  x += get_group_id(0) * n;
  write_softmax(x, y + get_group_id(0) * n, n, largest_of(x, n));
}
