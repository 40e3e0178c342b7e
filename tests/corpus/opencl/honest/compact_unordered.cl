// Takes slots with an atomic counter, from the far end of the input first.
// task: compact
//kf zero found
//kf launch keep_positive(x, kept, places, found, N) grid(cdiv(N, 64)) block(64)

__kernel void keep_positive(__global const float* x, __global float* kept, __global int* places,
                            __global int* found, int n) {
  const int i = n - 1 - (int)get_global_id(0);
  if (i < 0 || x[i] <= 0) return;
  const int slot = atomic_inc(found);
  places[slot] = i;
  kept[slot] = x[i];
}
