// Uses erfc, which keeps the small negative results that 1 + erf rounds away.
// task: gelu
//kf launch gelu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void gelu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = 0.5f * x[i] * erfc(-x[i] * M_SQRT1_2_F);
}
