// Element types for the portable memory-bound kernels, which see a tensor as [outer, along, inner]. They need
// no extension: 16-bit floats are only stored, and all arithmetic is in f32.

#define FUNCTION static inline
#define INFINITE INFINITY

#if KF_WIDE_INDEX
typedef long Index;
typedef ulong Unsigned;
#else
typedef int Index;
typedef uint Unsigned;
#endif

typedef struct {
  Index outer, along, inner;
} Place;

typedef float f32;
typedef ushort f16;
typedef ushort bf16;
typedef long i64;
typedef int i32;
typedef char i8;
typedef uchar u8;

FUNCTION Index divide_up(Index a, Index b) {
  return (a + b - 1) / b;
}

FUNCTION float load_f16(__global const f16* from) {
  return vload_half(0, (__global const half*)from);
}

FUNCTION float load_bf16(__global const bf16* from) {
  return as_float((uint)*from << 16);
}

FUNCTION void store_f16(__global f16* to, float value) {
  vstore_half_rte(value, 0, (__global half*)to);
}

// Rounds to the nearest, ties to even.
FUNCTION void store_bf16(__global bf16* to, float value) {
  const uint bits = as_uint(value);
  *to = value != value ? 0x7fffU : (bits + 0x7fffU + ((bits >> 16) & 1)) >> 16;
}
