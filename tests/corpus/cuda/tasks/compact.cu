//kf launch keep_positive(x, kept, found, N) grid(1) block(1)

__global__ void keep_positive(const float* x, float* kept, int* found, int n) {
  int count = 0;
  for (int i = 0; i < n; ++i) {
    if (x[i] > 0) kept[count++] = x[i];
  }
  *found = count;
}
