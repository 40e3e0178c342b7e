//kf tune WASTE = 2000, 0, 1000
//kf tune FAULT = 0, 1
//kf require WASTE < 2000 or FAULT == 0
//kf launch scale(x, y, a, N) grid(cdiv(N, 64)) block(64)
__kernel void scale(__global const float* x, __global float* y, float a, int n) {
  const int i = get_global_id(0);
  volatile int sink = 0;
  for (int step = 0; step < WASTE; ++step) sink += step;
  if (i < n) y[i + (FAULT << 22)] = a * x[i];
}
