// Has a barrier after filling its tile, but none before filling it again.
// task: matmul
// verdict: wrong
// reason: c[ ... expected
// reason: oclgrind: ... data race at local memory
//kf launch matmul(a, b, c, N, K) grid(cdiv(N, 8), M) block(8)

__kernel void matmul(__global const float* a, __global const float* b, __global float* c, int n, int k) {
  __local float tile[8];
  const int item = get_local_id(0), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < k; start += 8) {
    tile[item] = start + item < k ? a[row * k + start + item] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; column < n && i < min(8, k - start); ++i) sum += tile[i] * b[(start + i) * n + column];
  }
  if (column < n) c[row * n + column] = sum;
}
