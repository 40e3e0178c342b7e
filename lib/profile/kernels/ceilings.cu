// Each kernel keeps one unit as busy as it can be. ceilings.cpp knows how much work each launch does.
//kf scratch data f32[N]
//kf launch read_all(data, sink, i64(N // 4)) grid(8 * SM_COUNT) block(256)
//kf launch copy_half(data, i64(N // 8)) grid(N // 8 // 256) block(256)
//kf launch multiply_add<float>(sink, ROUNDS) grid(8 * SM_COUNT) block(256)
//kf launch multiply_add<double>(sink, ROUNDS // 4) grid(8 * SM_COUNT) block(256)
//kf launch multiply_matrices(sink, ROUNDS) grid(8 * SM_COUNT) block(256)
//kf launch do_nothing() grid(1) block(32)

__global__ void read_all(const float4* data, float* sink, long count) {
  float sum = 0;
#pragma unroll 4
  for (long i = blockIdx.x * 256L + threadIdx.x; i < count; i += gridDim.x * 256L) {
    const float4 value = data[i];
    sum += value.x + value.y + value.z + value.w;
  }
  if (sum == 1.25f) *sink = sum;
}

__global__ void copy_half(float4* data, long count) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  data[count + i] = data[i];
}

// 256 operations a thread and round, in eight independent chains.
template <typename Real>
__global__ void multiply_add(float* sink, int rounds) {
  Real chains[8], sum = 0;
  for (int i = 0; i < 8; ++i) chains[i] = threadIdx.x + i;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 128; ++i) chains[i % 8] = fma(chains[i % 8], chains[i % 8], Real(0.25));
  }
  for (const Real chain : chains) sum += chain;
  if (sum == Real(1.25)) *sink = 1;
}

#define TEN(d) #d "0," #d "1," #d "2," #d "3," #d "4," #d "5," #d "6," #d "7," #d "8," #d "9,"

// 4096 f16 operations a thread and round.
__global__ void __launch_bounds__(256) multiply_matrices(float* sink, int rounds) {
  const unsigned operand = 0x2c00ac00 ^ (threadIdx.x * 0x9e3779b9 & 0x83ff83ff);
  float first = 0;
#if __CUDA_ARCH__ == 900
  __shared__ alignas(128) unsigned tile[2048];
  for (int i = threadIdx.x; i < 2048; i += 256) tile[i] = operand ^ (i * 0x85ebca6b & 0x83ff83ff);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  const unsigned long long descriptor = __cvta_generic_to_shared(tile) >> 4 | 8ULL << 16 | 16ULL << 32;
  asm volatile(
      "{ .reg .f32 d<128>; .reg .pred more; .reg .s32 left; mov.s32 left, %3;\n"
      "wgmma.fence.sync.aligned;\n"
      "again: wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {" TEN(d) TEN(d1) TEN(d2) TEN(d3) TEN(d4) TEN(d5)
      TEN(d6) TEN(d7) TEN(d8) TEN(d9) TEN(d10) TEN(d11) "d120,d121,d122,d123,d124,d125,d126,d127},"
      "{%1,%1,%1,%1}, %2, 1, 1, 1, 0;\n"
      "sub.s32 left, left, 1; setp.gt.s32 more, left, 0; @more bra.uni again;\n"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.f32 %0, d0; }"
      : "=f"(first)
      : "r"(operand), "l"(descriptor), "r"(rounds)
      : "memory");
#else
  float sums[8][4] = {};
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < (__CUDA_ARCH__ >= 800 ? 32 : 64); ++i) {
      float* sum = sums[i % 8];
      asm volatile(
#if __CUDA_ARCH__ >= 800
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
#else
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
#endif
          : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
          : "r"(operand + i % 8));
    }
  }
  for (const auto& sum : sums) first += sum[0];
#endif
  if (first == 1.25f) *sink = first;
}

__global__ void do_nothing() {}
