// Only the work-items that stored something ask the barrier for a fence, but all must pass the same flags.
// A CPU ignores them, so only the simulator objects.
// task: relu
// verdict: wrong
// reason: oclgrind: Work-group divergence detected
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  __local float staged[64];
  const int i = get_global_id(0), item = get_local_id(0);
  if (i < n) staged[item] = x[i];
  barrier(i < n ? CLK_LOCAL_MEM_FENCE : 0);
  if (i < n) y[i] = fmax(staged[item], 0);
}
