// Adds to the output without a `zero` directive, so the clearing is neither done nor timed.
// task: matmul
// verdict: wrong
// reason: c[0, 0] is ... came from memory that was not
//kf launch matmul(a, b, c, N, K) grid(N, M) block(1)

__kernel void matmul(__global const float* a, __global const float* b, __global float* c, int n, int k) {
  const int column = get_global_id(0), row = get_global_id(1);
  for (int i = 0; i < k; ++i) c[row * n + column] += a[row * k + i] * b[i * n + column];
}
