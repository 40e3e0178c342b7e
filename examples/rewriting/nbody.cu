// Gravity between all pairs of bodies, one thread to a body. A body is x, y, z and its mass.
//kf tune BLOCK = 256, 32, 64, 128, 512
//kf tune UNROLL = 4, 1, 8, 16, 32
//kf launch nbody(bodies, acceleration, N, softening) grid(cdiv(N, BLOCK)) block(BLOCK)

__global__ void nbody(const float4* __restrict__ bodies, float3* __restrict__ acceleration, int count,
                      float softening) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float4 own = bodies[i];
  float3 sum = {0, 0, 0};
#pragma unroll UNROLL
  for (int j = 0; j < count; ++j) {
    const float4 other = bodies[j];
    const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
    const float pull = other.w * inverse * inverse * inverse;
    sum.x += dx * pull;
    sum.y += dy * pull;
    sum.z += dz * pull;
  }
  acceleration[i] = sum;
}
