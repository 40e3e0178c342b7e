//kf launch matmul(a, b, c, N, K) grid(M * N) block(1)

__kernel void matmul(__global const float* a, __global const float* b, __global float* c, int n, int k) {
  const int at = get_global_id(0);
  double sum = 0;
  for (int i = 0; i < k; ++i) sum += (double)a[at / n * k + i] * b[i * n + at % n];
  c[at] = sum;
}
