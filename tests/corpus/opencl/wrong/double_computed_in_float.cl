// Multiplies f64 values in f32.
// task: dot_f64
// verdict: wrong
// reason: total[0] is ... N=1)
//kf launch dot_product(x, w, total, N) grid(1) block(1)

__kernel void dot_product(__global const double* x, __global const double* w, __global double* total, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += (float)x[i] * (float)w[i];
  *total = sum;
}
