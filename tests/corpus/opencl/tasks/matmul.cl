//kf launch matmul(a, b, c, N, K) grid(N, M) block(1)

__kernel void matmul(__global const float* a, __global const float* b, __global float* c, int n, int k) {
  const int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}
