// Asks for 64 MiB of local memory.
// task: relu
// verdict: invalid
// reason: is 67108864, but the device's limit
//kf launch relu(x, y, local(f32[1 << 24]), N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, __local float* staged, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  staged[i] = x[i];
  y[i] = fmax(staged[i], 0);
}
