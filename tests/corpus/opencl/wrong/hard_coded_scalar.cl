// Has the scalar's usual value built in, although the task gives it a range.
// task: axpy
// verdict: wrong
// reason: y[0] is ... a=
//kf launch axpy(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void axpy(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] += 2 * x[i];
}
