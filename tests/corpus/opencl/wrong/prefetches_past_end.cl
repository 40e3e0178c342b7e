// Loads the next round's value before it knows that there is one. The value is never used.
// task: sum
// verdict: fault
// reason: illegal memory access
//kf launch sum(x, total, N) grid(1) block(1)

__kernel void sum(__global const volatile float* x, __global float* total, int n) {
  float sum = 0, next = x[0];
  for (int i = 0; i < n; ++i) {
    sum += next;
    next = x[i + 1];
  }
  *total = sum;
}
