// The 25-point star stencil of seismic codes (eighth order in space), one thread to a cell.
//kf tune BLOCK_X = 32, 16, 64, 128
//kf tune BLOCK_Y = 4, 1, 2, 8, 16
//kf tune BLOCK_Z = 2, 1, 4, 8
//kf require 64 <= BLOCK_X * BLOCK_Y * BLOCK_Z <= 1024
//kf launch stencil(field, weights, next, NX, NY, NZ)
//kf   grid(cdiv(NX, BLOCK_X), cdiv(NY, BLOCK_Y), cdiv(NZ, BLOCK_Z)) block(BLOCK_X, BLOCK_Y, BLOCK_Z)

constexpr int radius = 4;

__global__ void stencil(const float* __restrict__ field, const float* __restrict__ weights,
                        float* __restrict__ next, int nx, int ny, int nz) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < radius || x >= nx - radius || y < radius || y >= ny - radius || z < radius || z >= nz - radius) return;
  const int plane = nx * ny, cell = z * plane + y * nx + x;
  float sum = weights[0] * field[cell];
  for (int r = 1; r <= radius; ++r) {
    sum += weights[r] * (field[cell - r] + field[cell + r] + field[cell - r * nx] + field[cell + r * nx] +
                         field[cell - r * plane] + field[cell + r * plane]);
  }
  next[cell] = sum;
}
