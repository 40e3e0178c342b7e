// Gives the right values and the right places, but in opposite orders.
// task: compact
// verdict: wrong
// reason: kept[ ... once sorted
//kf launch keep_positive(x, kept, places, found, N) grid(1) block(1)

__kernel void keep_positive(__global const float* x, __global float* kept, __global int* places,
                            __global int* found, int n) {
  int values = 0, indices = 0;
  for (int i = 0; i < n; ++i) {
    if (x[i] > 0) kept[values++] = x[i];
    if (x[n - 1 - i] > 0) places[indices++] = n - 1 - i;
  }
  *found = values;
}
