// Loads the last few values as a whole vector and ignores the excess. The load never crosses into an
// unmapped page, so only the simulator sees it.
// task: relu
// verdict: fault
// reason: oclgrind: Invalid read of size 16
//kf launch relu(x, y, N) grid(cdiv(N, 256)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = 4 * get_global_id(0);
  if (i >= n) return;
  const float4 pack = fmax(vload4(0, x + i), 0);
  y[i] = pack.x;
  if (i + 1 < n) y[i + 1] = pack.y;
  if (i + 2 < n) y[i + 2] = pack.z;
  if (i + 3 < n) y[i + 3] = pack.w;
}
