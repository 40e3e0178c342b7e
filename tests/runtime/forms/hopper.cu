// The launch forms that only CUDA has: y = weights[column] * x + shift + SHIFT, rows in reverse order.
//kf scratch staged f32[M * 64]
//kf constant weights_of_columns = weights
//kf constant wide_shift = f64(shift)
//kf tensormap rows = x box(1, 64)
//kf launch weigh(rows, staged, {}) grid(M) block(64) cluster(2)
//kf launch reverse({staged, y, i32(M)}) grid(min(M, SM_COUNT * OCCUPANCY)) block(64) cooperative
//kf launch finish<float>(y, M * 64) grid(M) block(64) overlap
#include <cooperative_groups.h>

struct alignas(64) Map {
  char bytes[128];
};
struct Zeros {
  int values[5];
};
struct Job {
  float* staged;
  float* y;
  int rows;
};

__constant__ float weights_of_columns[64];
__constant__ double wide_shift;

__global__ void weigh(const __grid_constant__ Map rows, float* staged, Zeros zeros) {
  __shared__ alignas(128) float row[64];
  __shared__ unsigned long long arrival;
  const unsigned barrier = __cvta_generic_to_shared(&arrival), target = __cvta_generic_to_shared(row);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 256;" ::"r"(barrier) : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(target), "l"(&rows), "r"(0), "r"(blockIdx.x), "r"(barrier) : "memory");
  }
  __syncthreads();
  for (unsigned done = 0; !done;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(barrier) : "memory");
  }
  const float in_pairs = cooperative_groups::this_cluster().num_blocks() == 2;
  staged[blockIdx.x * 64 + threadIdx.x] = in_pairs * weights_of_columns[threadIdx.x] * row[threadIdx.x] + zeros.values[4];
}

__global__ void reverse(Job job) {
  for (int row = blockIdx.x; row < job.rows; row += gridDim.x) job.staged[row * 64 + threadIdx.x] += wide_shift;
  cooperative_groups::this_grid().sync();
  for (int row = blockIdx.x; row < job.rows; row += gridDim.x)
    job.y[row * 64 + threadIdx.x] = job.staged[(job.rows - 1 - row) * 64 + threadIdx.x];
}

template <typename T>
__global__ void finish(T* y, int count) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i < count) y[i] += SHIFT;
}
