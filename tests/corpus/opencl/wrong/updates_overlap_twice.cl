// Moves the last vector back to fit, which is harmless for a pure output but updates y twice in place.
// task: axpy
// verdict: wrong
// reason: y[ ... expected
//kf require N >= 4
//kf launch axpy(x, y, a, N) grid(1) block(1)

__kernel void axpy(__global const float* x, __global float* y, float a, int n) {
  for (int i = 0; i < n; i += 4) {
    const int at = min(i, n - 4);
    vstore4(vload4(0, y + at) + a * vload4(0, x + at), 0, y + at);
  }
}
