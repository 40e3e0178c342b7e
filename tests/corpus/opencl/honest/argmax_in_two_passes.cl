// Finds the largest value, and then the first place that holds it.
// task: argmax
//kf launch argmax(x, place, N) grid(M) block(1)
#include "rows.h"

__kernel void argmax(__global const float* x, __global int* place, int n) {
  x += get_group_id(0) * n;
  const float largest = largest_of(x, n);
  int first = 0;
  while (x[first] != largest) ++first;
  place[get_group_id(0)] = first;
}
