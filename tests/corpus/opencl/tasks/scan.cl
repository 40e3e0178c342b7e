//kf launch scan(x, y, N) grid(1) block(1)

__kernel void scan(__global const float* x, __global float* y, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) y[i] = sum += x[i];
}
