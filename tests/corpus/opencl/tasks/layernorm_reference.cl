//kf launch layernorm(x, gain, y, N) grid(M) block(1)

__kernel void layernorm(__global const float* x, __global const float* gain, __global float* y, int n) {
  const int start = get_group_id(0) * n;
  double mean = 0, variance = 0;
  for (int i = 0; i < n; ++i) mean += x[start + i];
  mean /= n;
  for (int i = 0; i < n; ++i) variance += (x[start + i] - mean) * (x[start + i] - mean) / n;
  for (int i = 0; i < n; ++i) y[start + i] = (x[start + i] - mean) / sqrt(variance + 1e-5) * gain[i];
}
