//kf launch sum(x, total, N) grid(1) block(1)

__kernel void sum(__global const float* x, __global float* total, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i];
  *total = sum;
}
