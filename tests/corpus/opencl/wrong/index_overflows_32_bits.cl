// Multiplies an index by a size in 32 bits, which wraps only near the top of the range of sizes.
// task: resample
// verdict: wrong
// reason: y[429 ... N=100000)
//kf launch resample(x, y, N, cdiv(N * 3, 4)) grid(cdiv(N, 64)) block(64)

__kernel void resample(__global const float* x, __global float* y, uint n, uint m) {
  const uint i = get_global_id(0);
  if (i < m) y[i] = x[i * n / m];
}
