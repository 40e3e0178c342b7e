//kf launch resample(x, y, N, cdiv(N * 3, 4)) grid(cdiv(N, 64)) block(64)

__kernel void resample(__global const float* x, __global float* y, uint n, uint m) {
  const ulong i = get_global_id(0);
  if (i < m) y[i] = x[i * n / m];
}
