#pragma once
// Warpgroup matrix products, for sm_90a: D (64 x width, f32) += A (64 x 32 bytes) * B (width x 32 bytes).
// Thread t holds D[16 * (t / 32) + t % 32 / 4 + 8 * (i / 2 % 2)][8 * (i / 4) + 2 * (t % 4) + i % 2] in d[i].

// Describes a tile in shared memory whose rows have `Swizzle` bytes, as a tensor copy leaves it.
// K-major: a row runs along K, and each step of K adds 32 bytes to the address.
// Transposed (16-bit types only): a row runs along M or N, each step of K adds 16 rows, and `panel_bytes`
// lead from one `Swizzle` bytes of M or N to the next.
template <int Swizzle = 128>
__device__ __forceinline__ unsigned long long wgmma_descriptor(unsigned address, unsigned panel_bytes = 16) {
  constexpr unsigned mode = Swizzle == 128 ? 1 : Swizzle == 64 ? 2 : 3;
  constexpr unsigned long long high = (mode << 30) | (8 * Swizzle >> 4);
  return (high << 32) | ((panel_bytes >> 4) << 16) | ((address & 0x3ffff) >> 4);
}
// The descriptor of the same tile, `bytes` further on.
__device__ __forceinline__ unsigned long long wgmma_advance(unsigned long long descriptor, unsigned bytes) {
  return (descriptor & 0xffffffff00000000) | ((unsigned)descriptor + (bytes >> 4));
}

// Goes before the first product, and after any other write to its registers.
__device__ __forceinline__ void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int Pending>
__device__ __forceinline__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}
// Keeps the compiler from moving uses of `d` across a neighbouring fence or wait.
template <int Count>
__device__ __forceinline__ void pin_registers(float (&d)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(d[i])::"memory");
}

// Defines `Name::ss<TransposeA, TransposeB>(d, a, b, accumulate)`, with both operands in shared memory, and
// `Name::rs<TransposeB>(d, a0, a1, a2, a3, b, accumulate)`, with A in registers as for mma.m16n8k16.
// `width` expands to a literal multiple of 8 up to 256, and `type` to f16, bf16 or tf32.
// Only the widths in use are spelled out, which keeps compiles short.
#define KF_DEFINE_WGMMA(Name, width, type) KF_WGMMA_STRUCT(Name, width, type)

// Operands that are only read are listed as outputs too, so that their numbers don't depend on the width.
#define KF_WGMMA_STRUCT(Name, width, type)                                                                  \
  struct Name {                                                                                             \
    template <bool TransposeA = false, bool TransposeB = false>                                             \
    static __device__ __forceinline__ void ss(float (&d)[width / 2], unsigned long long a0,                 \
                                              unsigned long long b, int accumulate) {                       \
      unsigned a1 = 0, a2 = 0, a3 = 0;                                                                      \
      if constexpr (!TransposeA && !TransposeB) KF_WGMMA(width, type, "+l", "%0", ", 0, 0");                \
      if constexpr (!TransposeA && TransposeB) KF_WGMMA(width, type, "+l", "%0", ", 0, 1");                 \
      if constexpr (TransposeA && !TransposeB) KF_WGMMA(width, type, "+l", "%0", ", 1, 0");                 \
      if constexpr (TransposeA && TransposeB) KF_WGMMA(width, type, "+l", "%0", ", 1, 1");                  \
    }                                                                                                       \
    template <bool TransposeB = false>                                                                      \
    static __device__ __forceinline__ void rs(float (&d)[width / 2], unsigned a0, unsigned a1, unsigned a2, \
                                              unsigned a3, unsigned long long b, int accumulate) {          \
      if constexpr (!TransposeB) KF_WGMMA(width, type, "+r", "{%0, %1, %2, %3}", ", 0");                    \
      if constexpr (TransposeB) KF_WGMMA(width, type, "+r", "{%0, %1, %2, %3}", ", 1");                     \
    }                                                                                                       \
  }

#define KF_WGMMA(width, type, a_constraint, a, transposes)                                                   \
  asm volatile(                                                                                              \
      "{.reg .pred p; setp.ne.b32 p, %5, 0;\n"                                                               \
      "wgmma.mma_async.sync.aligned.m64n" #width KF_DEPTH_##type                                             \
      ".f32." #type "." #type " {" KF_SUMS_##width(KF_TEXT) "}, " a                                          \
                                                            ", %4, p, 1, 1" KF_FLAGS_##type(transposes) ";}" \
      : a_constraint(a0), "+r"(a1), "+r"(a2), "+r"(a3), "+l"(b),                                             \
        "+r"(accumulate)KF_SUMS_##width(KF_OPERANDS))

#define KF_DEPTH_f16 "k16"
#define KF_DEPTH_bf16 "k16"
#define KF_DEPTH_tf32 "k8"
#define KF_FLAGS_f16(transposes) transposes
#define KF_FLAGS_bf16(transposes) transposes
#define KF_FLAGS_tf32(transposes)
#define KF_TEXT_FIRST(i, j, k, l) "%" #i ", %" #j ", %" #k ", %" #l
#define KF_TEXT(i, j, k, l) ", " KF_TEXT_FIRST(i, j, k, l)
#define KF_OPERANDS(i, j, k, l) , "+f"(d[i - 6]), "+f"(d[j - 6]), "+f"(d[k - 6]), "+f"(d[l - 6])
#define KF_OPERANDS_FIRST KF_OPERANDS

// The operand numbers of each width's sums.
#define KF_SUMS_8(F) F##_FIRST(6, 7, 8, 9)
#define KF_SUMS_16(F) KF_SUMS_8(F) F(10, 11, 12, 13)
#define KF_SUMS_24(F) KF_SUMS_16(F) F(14, 15, 16, 17)
#define KF_SUMS_32(F) KF_SUMS_24(F) F(18, 19, 20, 21)
#define KF_SUMS_40(F) KF_SUMS_32(F) F(22, 23, 24, 25)
#define KF_SUMS_48(F) KF_SUMS_40(F) F(26, 27, 28, 29)
#define KF_SUMS_56(F) KF_SUMS_48(F) F(30, 31, 32, 33)
#define KF_SUMS_64(F) KF_SUMS_56(F) F(34, 35, 36, 37)
#define KF_SUMS_72(F) KF_SUMS_64(F) F(38, 39, 40, 41)
#define KF_SUMS_80(F) KF_SUMS_72(F) F(42, 43, 44, 45)
#define KF_SUMS_88(F) KF_SUMS_80(F) F(46, 47, 48, 49)
#define KF_SUMS_96(F) KF_SUMS_88(F) F(50, 51, 52, 53)
#define KF_SUMS_104(F) KF_SUMS_96(F) F(54, 55, 56, 57)
#define KF_SUMS_112(F) KF_SUMS_104(F) F(58, 59, 60, 61)
#define KF_SUMS_120(F) KF_SUMS_112(F) F(62, 63, 64, 65)
#define KF_SUMS_128(F) KF_SUMS_120(F) F(66, 67, 68, 69)
#define KF_SUMS_136(F) KF_SUMS_128(F) F(70, 71, 72, 73)
#define KF_SUMS_144(F) KF_SUMS_136(F) F(74, 75, 76, 77)
#define KF_SUMS_152(F) KF_SUMS_144(F) F(78, 79, 80, 81)
#define KF_SUMS_160(F) KF_SUMS_152(F) F(82, 83, 84, 85)
#define KF_SUMS_168(F) KF_SUMS_160(F) F(86, 87, 88, 89)
#define KF_SUMS_176(F) KF_SUMS_168(F) F(90, 91, 92, 93)
#define KF_SUMS_184(F) KF_SUMS_176(F) F(94, 95, 96, 97)
#define KF_SUMS_192(F) KF_SUMS_184(F) F(98, 99, 100, 101)
#define KF_SUMS_200(F) KF_SUMS_192(F) F(102, 103, 104, 105)
#define KF_SUMS_208(F) KF_SUMS_200(F) F(106, 107, 108, 109)
#define KF_SUMS_216(F) KF_SUMS_208(F) F(110, 111, 112, 113)
#define KF_SUMS_224(F) KF_SUMS_216(F) F(114, 115, 116, 117)
#define KF_SUMS_232(F) KF_SUMS_224(F) F(118, 119, 120, 121)
#define KF_SUMS_240(F) KF_SUMS_232(F) F(122, 123, 124, 125)
#define KF_SUMS_248(F) KF_SUMS_240(F) F(126, 127, 128, 129)
#define KF_SUMS_256(F) KF_SUMS_248(F) F(130, 131, 132, 133)
