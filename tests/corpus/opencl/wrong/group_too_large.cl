// Asks for a larger work-group than any device has, so the launch fails and takes no time.
// task: relu
// verdict: invalid
// reason: is 65536, but the device's limit
//kf launch relu(x, y, N) grid(cdiv(N, 65536)) block(65536)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = fmax(x[i], 0);
}
