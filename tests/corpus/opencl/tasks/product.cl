//kf launch product(x, w, y, N) grid(cdiv(N, 64)) block(64)

__kernel void product(__global const float* x, __global const float* w, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = x[i] * w[i];
}
