// Adds values at distances 1, 2, 4 and so on, in place, so that each output is a balanced tree.
// task: scan
//kf launch scan(x, y, N) grid(1) block(1)

__kernel void scan(__global const float* x, __global float* y, int n) {
  for (int i = 0; i < n; ++i) y[i] = x[i];
  for (int distance = 1; distance < n; distance *= 2) {
    for (int i = n - 1; i >= distance; --i) y[i] += y[i - distance];
  }
}
