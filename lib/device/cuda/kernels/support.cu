// Kernels that set up and observe the conditions of a measurement.

__device__ inline unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Reading evicts as well as writing does, and leaves no dirty lines for the next kernel to write back.
extern "C" __global__ void kf_flush(uint4* zeros, long count) {
  unsigned seen = 0;
  for (long i = blockIdx.x * (long)blockDim.x + threadIdx.x; i < count; i += (long)gridDim.x * blockDim.x) {
    const uint4 value = __ldcg(zeros + i);
    seen |= value.x | value.y | value.z | value.w;
  }
  if (seen != 0) zeros->x = 0;
}

// Each block takes all of a multiprocessor's shared memory and lingers, so that every one gets a block.
extern "C" __global__ void kf_poison_shared(int words, unsigned pattern) {
  extern __shared__ volatile unsigned shared[];
  for (int i = threadIdx.x; i < words; i += blockDim.x) shared[i] = pattern;
  const unsigned long long start = nanoseconds();
  while (nanoseconds() - start < 5000) {
  }
}

// One block to a multiprocessor. For a few hundred microseconds, a random half of them clog their
// multiprocessor's memory pipeline, so that some of another kernel's blocks fall far behind the rest.
extern "C" __global__ void kf_disturb(unsigned* zeros, long count, unsigned long long seed) {
  unsigned long long state = (seed * 1000003 + blockIdx.x) * 0x9e3779b97f4a7c15ULL;
  state = (state ^ state >> 31) * 0xbf58476d1ce4e5b9ULL;
  const bool clogs = state >> 63;
  const unsigned long long end = nanoseconds() + 200000 + (state >> 32) % 300000;
  unsigned seen = 0;
  state += threadIdx.x * 0x9e3779b97f4a7c15ULL;
  while (nanoseconds() < end) {
    if (!clogs) {
      __nanosleep(5000);
      continue;
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      state = state * 6364136223846793005ULL + 1;
      seen |= __ldcg(zeros + __umul64hi(state, count));
    }
  }
  if (seen != 0) *zeros = 0;
}

// Spins for longer than a time slice. The clock jumps if another process is given the GPU in the meantime.
extern "C" __global__ void kf_observe(unsigned long long* report, unsigned long long duration_ns) {
  const unsigned long long start = nanoseconds();
  const long long first_cycle = clock64();
  unsigned long long last = start, longest_gap = 0;
  while (last - start < duration_ns) {
    const unsigned long long now = nanoseconds();
    longest_gap = max(longest_gap, now - last);
    last = now;
  }
  report[0] = clock64() - first_cycle;
  report[1] = last - start;
  report[2] = longest_gap;
}
