//kf launch dot_product(x, w, total, N) grid(1) block(1)

__kernel void dot_product(__global const double* x, __global const double* w, __global double* total, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i] * w[i];
  *total = sum;
}
