// Compensates its rounding, and so is more accurate than its reference.
// task: sum
//kf launch sum(x, total, N) grid(1) block(1)

__kernel void sum(__global const float* x, __global float* total, int n) {
  float sum = 0, lost = 0;
  for (int i = 0; i < n; ++i) {
    const float term = x[i] - lost, next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  *total = sum;
}
