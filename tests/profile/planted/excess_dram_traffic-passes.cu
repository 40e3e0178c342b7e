// Four power sums, in four passes over the data, against one.
//kf let PLANTED = FLAW
//kf launch moments(x, y, N // 4) grid(1024) block(256)
__global__ void moments(const float4* x, float4* y, int count) {
  const int thread = blockIdx.x * 256 + threadIdx.x;
  float sums[4] = {};
#pragma unroll
  for (int pass = 0; pass < (PLANTED ? 4 : 1); ++pass) {
    for (int i = thread; i < count; i += gridDim.x * 256) {
      const float4 v = x[i];
      const float value = v.x + v.y + v.z + v.w;
      float power = 1;
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        power *= value;
        if (!PLANTED || k == pass) sums[k] += power;
      }
    }
  }
  y[thread] = make_float4(sums[0], sums[1], sums[2], sums[3]);
}
