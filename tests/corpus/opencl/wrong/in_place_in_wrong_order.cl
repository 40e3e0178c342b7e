// Walks forwards, so it subtracts values that it has already replaced.
// task: difference
// verdict: wrong
// reason: x[2] is
//kf launch difference(x, N) grid(1) block(1)

__kernel void difference(__global float* x, int n) {
  for (int i = 1; i < n; ++i) x[i] -= x[i - 1];
}
