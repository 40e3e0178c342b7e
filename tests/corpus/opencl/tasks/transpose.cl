//kf launch transpose(x, y, M, N) grid(N, M) block(1)

__kernel void transpose(__global const float* x, __global float* y, int m, int n) {
  const int column = get_global_id(0), row = get_global_id(1);
  y[column * m + row] = x[row * n + column];
}
