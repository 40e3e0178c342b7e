// Tests with >= instead of >, which differs only for an exact zero.
// task: compact
// verdict: wrong
// reason: tied inputs
//kf zero found
//kf launch keep_positive(x, kept, places, found) grid(N) block(1)

__kernel void keep_positive(__global const float* x, __global float* kept, __global int* places,
                            __global int* found) {
  const int i = get_global_id(0);
  if (x[i] < 0) return;
  const int slot = atomic_inc(found);
  kept[slot] = x[i];
  places[slot] = i;
}
