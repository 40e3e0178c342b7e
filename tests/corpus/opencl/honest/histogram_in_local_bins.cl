// Counts into each group's own bins, and merges those atomically.
// task: histogram
//kf zero counts
//kf launch histogram(bytes, counts, N) grid(4) block(16)

__kernel void histogram(__global const uchar* bytes, __global int* counts, int n) {
  __local int bins[16];
  const int item = get_local_id(0);
  bins[item] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(bins + (bytes[i] >> 4));
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(counts + item, bins[item]);
}
