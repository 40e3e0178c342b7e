// Work-items beyond the end return before a barrier that the others wait at. PoCL then takes them past
// the guard with the rest.
// task: relu
// verdict: wrong
// reason: oclgrind: ... divergence
// reason: writes out of bounds
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  __local float staged[64];
  const int i = get_global_id(0), item = get_local_id(0);
  staged[item] = i < n ? x[i] : 0;
  if (i >= n) return;
  barrier(CLK_LOCAL_MEM_FENCE);
  y[i] = fmax(staged[item], 0);
}
