// Splits K four ways into scratch, and adds the parts in a second launch.
// task: matmul
//kf scratch parts f32[M * N * 4]
//kf launch multiply(a, b, parts, N, K) grid(N, M) block(4)
//kf launch gather(parts, c) grid(M * N) block(1)

__kernel void multiply(__global const float* a, __global const float* b, __global float* parts, int n,
                       int k) {
  const int split = get_local_id(0), column = get_group_id(0), row = get_group_id(1);
  float sum = 0;
  for (int i = split * k / 4; i < (split + 1) * k / 4; ++i) sum += a[row * k + i] * b[i * n + column];
  parts[(row * n + column) * 4 + split] = sum;
}

__kernel void gather(__global const float4* parts, __global float* c) {
  const float4 own = parts[get_global_id(0)];
  c[get_global_id(0)] = (own.x + own.y) + (own.z + own.w);
}
