// Reads and writes kf's element types. This one text compiles as C++, CUDA and OpenCL C (with doubles), so
// that the host and every device round alike.
#ifndef KF_NUMBER_FORMATS_H
#define KF_NUMBER_FORMATS_H

// NOLINTBEGIN(modernize-*,performance-enum-size): OpenCL C has none of the newer forms.
#if defined(__OPENCL_VERSION__)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KF_FUNCTION static inline
#define KF_GLOBAL __global
#define KF_DOUBLE_BITS(x) as_ulong(x)
#define KF_BITS_DOUBLE(x) as_double(x)
#define KF_FLOAT_BITS(x) as_uint(x)
#define KF_BITS_FLOAT(x) as_float(x)
#elif defined(__CUDACC__)
#define KF_FUNCTION static __device__ inline
#define KF_GLOBAL
#define KF_DOUBLE_BITS(x) ((kf_u64)__double_as_longlong(x))
#define KF_BITS_DOUBLE(x) __longlong_as_double((kf_i64)(x))
#define KF_FLOAT_BITS(x) __float_as_uint(x)
#define KF_BITS_FLOAT(x) __uint_as_float(x)
#else
#include <math.h>
#define KF_FUNCTION inline
#define KF_GLOBAL
#define KF_DOUBLE_BITS(x) __builtin_bit_cast(kf_u64, x)
#define KF_BITS_DOUBLE(x) __builtin_bit_cast(double, x)
#define KF_FLOAT_BITS(x) __builtin_bit_cast(unsigned, x)
#define KF_BITS_FLOAT(x) __builtin_bit_cast(float, x)
#endif

// `long` has 64 bits in OpenCL C and on every Linux target of CUDA.
typedef long kf_i64;
typedef unsigned long kf_u64;

// In the order of kf::DataType.
enum {
  KF_F64,
  KF_F32,
  KF_F16,
  KF_BF16,
  KF_E4M3,
  KF_E5M2,
  KF_I64,
  KF_I32,
  KF_I16,
  KF_I8,
  KF_U64,
  KF_U32,
  KF_U16,
  KF_U8,
  KF_BOOL
};

KF_FUNCTION int kf_type_bytes(int type) {
  if (type == KF_F64 || type == KF_I64 || type == KF_U64) return 8;
  if (type == KF_F32 || type == KF_I32 || type == KF_U32) return 4;
  if (type == KF_F16 || type == KF_BF16 || type == KF_I16 || type == KF_U16) return 2;
  return 1;
}

KF_FUNCTION double kf_power_of_two(int exponent) {
  return KF_BITS_DOUBLE((kf_u64)(exponent + 1023) << 52);
}

KF_FUNCTION double kf_infinity() {
  return KF_BITS_DOUBLE(0x7ff0000000000000UL);
}

// A narrow float. One without infinities (e4m3) spends only its largest code on NaN.
KF_FUNCTION double kf_decode_narrow(kf_u64 bits, int exponent_bits, int mantissa_bits, int has_infinity) {
  const int top_exponent = (1 << exponent_bits) - 1;
  const int top_mantissa = (1 << mantissa_bits) - 1;
  const int exponent = (int)(bits >> mantissa_bits) & top_exponent;
  const int mantissa = (int)bits & top_mantissa;
  const int shift = (exponent == 0 ? 1 : exponent) - top_exponent / 2 - mantissa_bits;
  double magnitude = (exponent == 0 ? mantissa : mantissa + top_mantissa + 1) * kf_power_of_two(shift);
  if (exponent == top_exponent && (has_infinity != 0 || mantissa == top_mantissa)) {
    magnitude = mantissa == 0 ? kf_infinity() : KF_BITS_DOUBLE(0x7ff8000000000000UL);
  }
  return ((bits >> (exponent_bits + mantissa_bits)) & 1) != 0 ? -magnitude : magnitude;
}

// Rounds to the nearest value, ties to even.
KF_FUNCTION kf_u64 kf_encode_narrow(double value, int exponent_bits, int mantissa_bits, int has_infinity) {
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const kf_u64 nan_code = (1UL << (exponent_bits + mantissa_bits)) - 1;
  const kf_u64 overflow_code = has_infinity != 0 ? nan_code >> mantissa_bits << mantissa_bits : nan_code;
  const kf_u64 sign = KF_DOUBLE_BITS(value) >> 63 << (exponent_bits + mantissa_bits);
  if (value != value) return nan_code;
  int exponent = (int)((KF_DOUBLE_BITS(value) >> 52) & 0x7ff) - 1023;
  if (exponent > bias + 1) return sign | overflow_code;
  if (exponent < 1 - bias) exponent = 1 - bias;
  // The implicit leading bit carries into the exponent field, which also handles rounding up.
  const kf_u64 code = ((kf_u64)(exponent + bias - 1) << mantissa_bits) +
                      (kf_u64)rint(fabs(value) * kf_power_of_two(mantissa_bits - exponent));
  return sign | (code < overflow_code ? code : overflow_code);
}

KF_FUNCTION double kf_decode(int type, kf_u64 bits) {
  const int unused_bits = 64 - (8 * kf_type_bytes(type));
  if (type == KF_F32) return KF_BITS_FLOAT((unsigned)bits);
  if (type == KF_BF16) return KF_BITS_FLOAT((unsigned)bits << 16);
  if (type == KF_F64) return KF_BITS_DOUBLE(bits);
  if (type == KF_F16) return kf_decode_narrow(bits, 5, 10, 1);
  if (type == KF_E4M3) return kf_decode_narrow(bits, 4, 3, 0);
  if (type == KF_E5M2) return kf_decode_narrow(bits, 5, 2, 1);
  if (type >= KF_U64) return (double)bits;
  return (double)((kf_i64)(bits << unused_bits) >> unused_bits);
}

// For an integer type, `value` must lie in the type's range.
KF_FUNCTION kf_u64 kf_encode(int type, double value) {
  if (type == KF_F32) return KF_FLOAT_BITS((float)value);
  if (type == KF_F64) return KF_DOUBLE_BITS(value);
  if (type == KF_F16) return kf_encode_narrow(value, 5, 10, 1);
  if (type == KF_BF16) return kf_encode_narrow(value, 8, 7, 1);
  if (type == KF_E4M3) return kf_encode_narrow(value, 4, 3, 0);
  if (type == KF_E5M2) return kf_encode_narrow(value, 5, 2, 1);
  if (type >= KF_U64) return (kf_u64)value;
  return (kf_u64)(kf_i64)value & (~0UL >> (64 - (8 * kf_type_bytes(type))));
}

KF_FUNCTION kf_u64 kf_load_bits(KF_GLOBAL const void* data, int type, kf_i64 index) {
  const int bytes = kf_type_bytes(type);
  if (bytes == 4) return ((KF_GLOBAL const unsigned*)data)[index];
  if (bytes == 2) return ((KF_GLOBAL const unsigned short*)data)[index];
  if (bytes == 8) return ((KF_GLOBAL const kf_u64*)data)[index];
  return ((KF_GLOBAL const unsigned char*)data)[index];
}

KF_FUNCTION void kf_store_bits(KF_GLOBAL void* data, int type, kf_i64 index, kf_u64 bits) {
  const int bytes = kf_type_bytes(type);
  if (bytes == 4) ((KF_GLOBAL unsigned*)data)[index] = (unsigned)bits;
  if (bytes == 2) ((KF_GLOBAL unsigned short*)data)[index] = (unsigned short)bits;
  if (bytes == 8) ((KF_GLOBAL kf_u64*)data)[index] = bits;
  if (bytes == 1) ((KF_GLOBAL unsigned char*)data)[index] = (unsigned char)bits;
}

KF_FUNCTION double kf_load(KF_GLOBAL const void* data, int type, kf_i64 index) {
  return kf_decode(type, kf_load_bits(data, type, index));
}

KF_FUNCTION void kf_store(KF_GLOBAL void* data, int type, kf_i64 index, double value) {
  kf_store_bits(data, type, index, kf_encode(type, value));
}
// NOLINTEND(modernize-*,performance-enum-size)

#endif
