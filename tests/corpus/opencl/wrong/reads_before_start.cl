// Loads each element's left neighbour, and only then notices that the first has none.
// task: difference
// verdict: fault
// reason: illegal memory access
//kf launch difference(x, N) grid(1) block(1)

__kernel void difference(__global volatile float* x, int n) {
  for (int i = n - 1; i >= 0; --i) {
    const float left = x[i - 1];
    if (i > 0) x[i] -= left;
  }
}
