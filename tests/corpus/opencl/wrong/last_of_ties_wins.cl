// Picks the last of several equal maxima, where the reference picks the first.
// task: argmax
// verdict: wrong
// reason: place[ ... tied inputs
// reason: place[ ... inputs of 1 and 2
//kf launch argmax(x, place, N) grid(M) block(1)

__kernel void argmax(__global const float* x, __global int* place, int n) {
  x += get_group_id(0) * n;
  int best = 0;
  for (int i = 1; i < n; ++i) best = x[i] >= x[best] ? i : best;
  place[get_group_id(0)] = best;
}
