// Adds runs of 256 values to the total atomically, in an order that changes every run.
// task: sum_independent
//kf zero total
//kf launch sum(x, total, N) grid(cdiv(N, 256)) block(1)

__kernel void sum(__global const float* x, __global int* total, int n) {
  const int start = get_global_id(0) * 256;
  float part = 0;
  for (int i = start; i < min(start + 256, n); ++i) part += x[i];
  for (int assumed = 0, seen;; assumed = seen) {
    seen = atomic_cmpxchg(total, assumed, as_int(as_float(assumed) + part));
    if (seen == assumed) return;
  }
}
