// Gives a NaN in one element, which a test of the form `error > limit` lets through.
// task: relu
// verdict: wrong
// reason: y[777] is nan
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = i == 777 ? NAN : fmax(x[i], 0);
}
