//kf launch keep_positive(x, kept, places, found, N) grid(1) block(1)

__kernel void keep_positive(__global const float* x, __global float* kept, __global int* places,
                            __global int* found, int n) {
  int count = 0;
  for (int i = 0; i < n; ++i) {
    if (x[i] <= 0) continue;
    kept[count] = x[i];
    places[count++] = i;
  }
  *found = count;
}
