//kf launch axpy(x, y, a, N) grid(cdiv(N, 64)) block(64)

__kernel void axpy(__global const float* x, __global float* y, float a, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}
