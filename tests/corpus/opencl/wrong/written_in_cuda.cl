// Slips into CUDA's spelling of the index.
// task: relu
// verdict: compile_error
// reason: written_in_cuda.cl:8 ... blockIdx
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = blockIdx.x * 64 + get_local_id(0);
  if (i < n) y[i] = fmax(x[i], 0);
}
