// Number types and activations without CUDA's headers, which add about a second to every compile.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

// The 16-bit floats are for storage only: arithmetic is in f32.
using f32 = float;
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};

template <typename A, typename B>
constexpr bool is_same = false;
template <typename A>
constexpr bool is_same<A, A> = true;

#define KF_DEVICE __device__ __forceinline__

KF_DEVICE float infinity() {
  return __uint_as_float(0x7f800000U);
}

KF_DEVICE float to_float(float value) {
  return value;
}

KF_DEVICE float to_float(bf16 value) {
  return __uint_as_float(u32{value.bits} << 16);
}

KF_DEVICE float to_float(f16 value) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
}

// Rounds to the nearest T, ties to even.
template <typename T>
KF_DEVICE T from_float(float value) {
  T narrow;
  if constexpr (is_same<T, f16>) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(value));
  } else if constexpr (is_same<T, bf16>) {
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(value));
#else
    const u32 bits = __float_as_uint(value);
    narrow.bits = value != value ? 0x7fffU : (bits + 0x7fffU + ((bits >> 16) & 1)) >> 16;
#endif
  } else {
    narrow = value;
  }
  return narrow;
}

// Two 16-bit floats in one word; `low` comes first in memory.
template <typename T>
KF_DEVICE u32 pack2(float low, float high) {
  static_assert(sizeof(T) == 2, "only f16 and bf16 come in pairs");
#if __CUDA_ARCH__ >= 800
  u32 pair;
  if constexpr (is_same<T, f16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
#else
  return from_float<T>(low).bits | u32{from_float<T>(high).bits} << 16;
#endif
}

template <typename T>
KF_DEVICE float2 unpack2(u32 pair) {
  static_assert(sizeof(T) == 2, "only f16 and bf16 come in pairs");
  if constexpr (is_same<T, bf16>) {
    return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000U)};
  } else {
    return {to_float(f16{static_cast<u16>(pair)}), to_float(f16{static_cast<u16>(pair >> 16)})};
  }
}

constexpr float LOG2_E = 1.44269504088896341F;

// One instruction each, within 2 ULP of f32; subnormal results become 0.
KF_DEVICE float quick_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

KF_DEVICE float quick_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// With QUICK, the functions below trade f32's last bits for fewer instructions. Their relative error stays
// far below the rounding of a 16-bit float, so QUICK suits any result that is stored in one.

template <bool QUICK>
KF_DEVICE float exponential(float x) {
  if constexpr (QUICK) {
    return quick_exp2(x * LOG2_E);
  } else {
    return expf(x);
  }
}

// Keeps NaN, which fmaxf would drop.
KF_DEVICE float relu(float x) {
  return x < 0.0F ? 0.0F : x;
}

template <bool QUICK>
KF_DEVICE float sigmoid(float x) {
  if constexpr (QUICK) {
    return quick_reciprocal(1.0F + quick_exp2(x * -LOG2_E));
  } else {
    return 1.0F / (1.0F + expf(-x));
  }
}

template <bool QUICK>
KF_DEVICE float silu(float x) {
  return x * sigmoid<QUICK>(x);
}

// x times the normal distribution's mass below x.
template <bool QUICK>
KF_DEVICE float gelu(float x) {
  if constexpr (QUICK) {
    // A minimax fit of log2 of the mass beyond |x|. The mass is right to 1e-5 of itself up to |x| = 6, and
    // the polynomial keeps falling after that.
    const float a = fabsf(x);
    float log_tail = fmaf(-1.50117357e-6F, a, 5.44659222e-5F);
    log_tail = fmaf(log_tail, a, -8.70451776e-4F);
    log_tail = fmaf(log_tail, a, 8.25567481e-3F);
    log_tail = fmaf(log_tail, a, -5.34110443e-2F);
    log_tail = fmaf(log_tail, a, -4.59045211e-1F);
    log_tail = fmaf(log_tail, a, -1.15100921F);
    log_tail = fmaf(log_tail, a, -1.00001501F);
    const float tail = quick_exp2(log_tail);
    return x * (x > 0.0F ? 1.0F - tail : tail);
  } else {
    return 0.5F * x * (1.0F + erff(x * 0.70710678118654752F));
  }
}

// The tanh form of GELU, through (1 + tanh u) / 2 = sigmoid 2u, which does not cancel for negative x.
template <bool QUICK>
KF_DEVICE float gelu_tanh(float x) {
  return x * sigmoid<QUICK>(x * fmaf(x * x, 0.0713548162726009F, 1.5957691216057308F));
}
