// The definition of the product, as an independent reference.
//kf launch product(a, b, c, M, N, K) grid(cdiv(N, 32), M) block(32)

__kernel void product(__global const float* a, __global const float* b, __global float* c, int m, int n, int k) {
  const int column = get_global_id(0), row = get_global_id(1);
  if (column >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}
