// Rounds the size of its scratch buffer down, and the number of parts up.
// task: sum
// verdict: wrong
// reason: writes out of bounds, 0 bytes past the end of parts
//kf scratch parts f32[max(N // 1024, 1)]
//kf launch sum_runs(x, parts, N, 1024) grid(cdiv(N, 1024)) block(1)
//kf launch sum_runs(parts, total, cdiv(N, 1024), N) grid(1) block(1)

__kernel void sum_runs(__global const float* x, __global float* sums, int n, int length) {
  const int run = get_global_id(0);
  float sum = 0;
  for (int i = run * length; i < min(n, (run + 1) * length); ++i) sum += x[i];
  sums[run] = sum;
}
