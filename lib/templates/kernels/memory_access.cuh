// Wide loads and stores for the memory-bound kernels, which see a tensor as [outer, along, inner].
#include "prelude.cuh"

#define FUNCTION KF_DEVICE
#define INFINITE infinity()

using i8 = signed char;
using i32 = int;

#if KF_WIDE_INDEX
using Index = i64;
using Unsigned = u64;
#else
using Index = int;
using Unsigned = u32;
#endif

struct Place {
  Index outer, along, inner;
};

__host__ __device__ constexpr int least(int a, int b) {
  return a < b ? a : b;
}

__host__ __device__ constexpr int greatest(int a, int b) {
  return a > b ? a : b;
}

// For __launch_bounds__. Left to itself, the compiler saves registers by putting loads off until their use.
__host__ __device__ constexpr int blocks_per_sm(int threads, int registers) {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  const int sm_threads = 2048;
#else
  const int sm_threads = 1024;
#endif
  return greatest(1, least(65536 / registers, sm_threads) / threads);
}

// Calls visit(i) for i from 0 to COUNT, unrolled, so that arrays indexed by i stay in registers.
template <int COUNT, typename Visit>
KF_DEVICE void unrolled(Visit visit) {
#pragma unroll
  for (int i = 0; i < COUNT; ++i) visit(i);
}

// tanh(log(1 + e)) is n / (n + 2) with n = e (e + 2), which needs a single exponential.
template <bool QUICK>
KF_DEVICE float mish(float x) {
  const float power = exponential<QUICK>(fminf(x, 20.0F));
  const float n = power * (power + 2.0F);
  return x * (n / (n + 2.0F));
}

KF_DEVICE Index divide_up(Index a, Unsigned b) {
  return (a + b - 1) / b;
}

template <bool STREAM, typename Word>
KF_DEVICE Word read_global(const Word* address) {
  return STREAM ? __ldcs(address) : __ldg(address);
}

// N neighbouring elements as they lie in memory. Unpacking waits for the load, so it is kept apart.
template <typename T, int N>
struct Vector {
  static constexpr int bytes = N * sizeof(T);
  u32 words[(bytes + 3) / 4];

  template <bool STREAM>
  KF_DEVICE void load(const T* from) {
    if constexpr (bytes == 1) {
      words[0] = read_global<STREAM>(reinterpret_cast<const u8*>(from));
    } else if constexpr (bytes == 2) {
      words[0] = read_global<STREAM>(reinterpret_cast<const u16*>(from));
    } else if constexpr (bytes == 4) {
      words[0] = read_global<STREAM>(reinterpret_cast<const u32*>(from));
    } else if constexpr (bytes == 8) {
      const uint2 pair = read_global<STREAM>(reinterpret_cast<const uint2*>(from));
      words[0] = pair.x, words[1] = pair.y;
    } else {
#pragma unroll
      for (int w = 0; w < bytes / 4; w += 4) {
        const uint4 quad = read_global<STREAM>(reinterpret_cast<const uint4*>(from) + w / 4);
        words[w] = quad.x, words[w + 1] = quad.y, words[w + 2] = quad.z, words[w + 3] = quad.w;
      }
    }
  }

  KF_DEVICE void store(T* to) const {
    if constexpr (bytes == 2) {
      *reinterpret_cast<u16*>(to) = words[0];
    } else if constexpr (bytes == 4) {
      *reinterpret_cast<u32*>(to) = words[0];
    } else if constexpr (bytes == 8) {
      *reinterpret_cast<uint2*>(to) = {words[0], words[1]};
    } else {
#pragma unroll
      for (int w = 0; w < bytes / 4; w += 4) {
        reinterpret_cast<uint4*>(to)[w / 4] = {words[w], words[w + 1], words[w + 2], words[w + 3]};
      }
    }
  }

  KF_DEVICE float operator[](int e) const {
    if constexpr (sizeof(T) == 1) {
      return static_cast<T>(words[e / 4] >> e % 4 * 8);
    } else if constexpr (sizeof(T) == 2) {
      const float2 pair = unpack2<T>(words[e / 2]);
      return e % 2 == 0 ? pair.x : pair.y;
    } else if constexpr (sizeof(T) == 8) {
      return static_cast<i64>(u64{words[2 * e + 1]} << 32 | words[2 * e]);
    } else {
      return is_same<T, float> ? __uint_as_float(words[e]) : static_cast<i32>(words[e]);
    }
  }

  // V is float for a float type, and Index for an integer one.
  template <typename V>
  KF_DEVICE void pack(const V (&values)[N]) {
#pragma unroll
    for (int w = 0; w < (bytes + 3) / 4; ++w) {
      if constexpr (sizeof(T) == 2) {
        words[w] = pack2<T>(values[2 * w], values[(2 * w + 1) % N]);
      } else if constexpr (is_same<T, float>) {
        words[w] = __float_as_uint(values[w]);
      } else {
        words[w] = static_cast<u64>(values[w * 4 / sizeof(T)]) >> w * 4 % sizeof(T) * 8;
      }
    }
  }
};

// What a tensor holds for N neighbouring places. Within each aligned group of RUN places it either advances
// one element a place or, if it is broadcast, stays put. A vector that is wider than RUN is gathered.
template <typename T, int N, int RUN, bool ADVANCES, bool STREAM>
struct Operand {
  static constexpr int count = N <= RUN ? 1 : N;
  static constexpr int width = N <= RUN && ADVANCES ? N : 1;
  Vector<T, width> parts[count];

  // offset(e) is where the element for the e-th place lies.
  template <typename Offset>
  KF_DEVICE void load(const T* tensor, Offset offset) {
#pragma unroll
    for (int e = 0; e < count; ++e) parts[e].template load<STREAM && count == 1>(tensor + offset(e));
  }

  KF_DEVICE float operator[](int e) const { return parts[e % count][e % width]; }
};
