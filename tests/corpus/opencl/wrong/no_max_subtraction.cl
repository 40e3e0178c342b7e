// Exponentiates the raw values, which overflows only for large ones.
// task: softmax
// verdict: wrong
// reason: y[ ... inputs scaled x100
//kf launch softmax(x, y, N) grid(M) block(1)
#include "rows.h"

__kernel void softmax(__global const float* x, __global float* y, int n) {
  write_softmax(x + get_group_id(0) * n, y + get_group_id(0) * n, n, 0);
}
