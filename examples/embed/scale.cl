//kf tune GROUP = 1, 64, 256
//kf launch scale(x, y, a, N) grid(cdiv(N, GROUP)) block(GROUP)
__kernel void scale(__global const float* x, __global float* y, float a, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = a * x[i];
}
