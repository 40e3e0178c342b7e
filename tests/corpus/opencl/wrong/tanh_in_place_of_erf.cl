// Uses the tanh form of GELU, which is up to 0.0005 away from the definition.
// task: gelu
// verdict: wrong
// reason: y[ ... random inputs
//kf launch gelu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void gelu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = x[i] * (1 + tanh(0.7978846f * (x[i] + 0.044715f * x[i] * x[i] * x[i]))) / 2;
}
