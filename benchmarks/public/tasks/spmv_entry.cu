// The sample's product is a device function, so this gives it a launch of its own.
__global__ void spmv(int* starts, int* columns, float* values, float* x, float* y, int rows) {
  cooperative_groups::thread_block block = cooperative_groups::this_thread_block();
  gpuSpMV(starts, columns, values, starts[rows], rows, 1.0f, x, y, block, cooperative_groups::this_grid());
}
