// Keeps four f64 sums with fused multiply-adds.
// task: dot_f64
//kf launch dot_product(x, w, total, N) grid(1) block(1)

__kernel void dot_product(__global const double* x, __global const double* w, __global double* total, int n) {
  double4 sums = 0;
  for (int pack = 0; pack < n / 4; ++pack) sums = fma(vload4(pack, x), vload4(pack, w), sums);
  for (int i = n / 4 * 4; i < n; ++i) sums.x = fma(x[i], w[i], sums.x);
  *total = (sums.x + sums.y) + (sums.z + sums.w);
}
