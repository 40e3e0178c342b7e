//kf launch difference(x, N) grid(1) block(1)

__kernel void difference(__global float* x, int n) {
  for (int i = n - 1; i > 0; --i) x[i] -= x[i - 1];
}
