// Stands in for blockIdx. The assembly is not volatile, so the compiler merges its uses and lifts them out of
// loops, and a block sleeps about once.
static __device__ __forceinline__ uint3 kf_delayed_block_index() {
  uint3 index = blockIdx;
  asm("{ .reg .pred late; setp.eq.u32 late, %3, 0; @late nanosleep.u32 50000; @late nanosleep.u32 50000; }"
      : "+r"(index.x), "+r"(index.y), "+r"(index.z)
      : "r"((index.x + index.y + index.z) % 3));
  return index;
}
