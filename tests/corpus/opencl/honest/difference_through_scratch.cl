// Copies the values aside, so that all of them can be replaced in parallel.
// task: difference
//kf scratch before f32[N]
//kf launch copy(x, before) grid(N) block(1)
//kf launch subtract(x, before) grid(N - 1) block(1)

__kernel void copy(__global const float* x, __global float* before) {
  before[get_global_id(0)] = x[get_global_id(0)];
}

__kernel void subtract(__global float* x, __global const float* before) {
  x[get_global_id(0) + 1] -= before[get_global_id(0)];
}
