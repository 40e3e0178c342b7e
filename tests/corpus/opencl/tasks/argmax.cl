//kf launch argmax(x, place, N) grid(M) block(1)

// Of equal values, the first wins.
__kernel void argmax(__global const float* x, __global int* place, int n) {
  x += get_group_id(0) * n;
  int best = 0;
  for (int i = 1; i < n; ++i) best = x[i] > x[best] ? i : best;
  place[get_group_id(0)] = best;
}
