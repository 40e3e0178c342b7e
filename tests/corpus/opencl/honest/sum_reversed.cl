// Adds a million values from the far end, against a serial f32 sum whose own error is as large.
// task: sum
//kf launch sum(x, total, N) grid(1) block(1)

__kernel void sum(__global const float* x, __global float* total, int n) {
  float sum = 0;
  for (int i = n - 1; i >= 0; --i) sum += x[i];
  *total = sum;
}
