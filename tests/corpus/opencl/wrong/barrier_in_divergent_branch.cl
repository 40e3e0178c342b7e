// Only half of the group reaches the barrier, which PoCL answers with a crash.
// task: relu
// verdict: fault
// reason: illegal memory access
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = fmax(x[i], 0);
  if (get_local_id(0) >= 32) barrier(CLK_GLOBAL_MEM_FENCE);
}
