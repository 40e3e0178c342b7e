// Rounds the product before adding it in place, where the reference may fuse the two.
// task: axpy
//kf launch axpy(x, y, a, N) grid(4) block(16)
#pragma OPENCL FP_CONTRACT OFF

__kernel void axpy(__global const float* x, __global float* y, float a, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = a * x[i] + y[i];
}
