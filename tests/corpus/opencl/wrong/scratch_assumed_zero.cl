// Adds into scratch memory that nothing has cleared.
// task: sum
// verdict: wrong
// reason: total[0] is ... came from memory that was not
//kf scratch parts f32[8]
//kf launch sum(x, total, parts, N) grid(1) block(1)

__kernel void sum(__global const float* x, __global float* total, __global float* parts, int n) {
  for (int i = 0; i < n; ++i) parts[i % 8] += x[i];
  *total = parts[0] + parts[1] + parts[2] + parts[3] + parts[4] + parts[5] + parts[6] + parts[7];
}
