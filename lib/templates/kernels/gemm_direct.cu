// GEMM on tensor cores for tiny or thin products, where latency counts more than reuse. Operands go straight
// from memory to registers, with no descriptor to fetch and no barrier before the first load. All the warps
// of a block work on one small tile and share its K, as do the SPLIT blocks of a cluster and PARTS clusters.
#include "gemm_problem.h"

//kf tune TILE_M = 16, 32, 64
//kf tune TILE_N = 16, 8, 32, 64
//kf tune WARPS = 4, 1, 2, 8, 16
// How many slabs, of 64 bytes of K each, a warp loads before it multiplies.
//kf tune SLABS = 2, 1, 4, 8
//kf tune SPLIT = 1, 2, 4, 8, 16
//kf tune PARTS = 1, 4, 16, 64

//kf require SPLIT == 1 or ARCH == 90
// The registers that sums and operands may take.
//kf require TILE_M * TILE_N // 32 + SLABS * (TILE_M + TILE_N) // 2 <= (96 if WARPS == 16 else 208)
//kf let FRAGMENTS = TILE_M * TILE_N // 128
//kf let DATA_BYTES = 512 * (WARPS * FRAGMENTS + (cdiv(FRAGMENTS, SPLIT) * SPLIT if SPLIT > 1 else 0))
//kf require DATA_BYTES + 8 <= MAX_SHARED
//kf require max(cdiv(N, TILE_N), MATRICES * PARTS * SPLIT) <= 65535
//kf scratch parts f32[MATRICES * PARTS * M * N if PARTS > 1 else 1]
//kf launch gemm_direct(a, b, c, parts, $bias, M, N, K) grid(cdiv(M, TILE_M), cdiv(N, TILE_N), MATRICES * PARTS * SPLIT) cluster(1, 1, SPLIT) block(32 * WARPS) shared(DATA_BYTES + 8)

#include "ampere.cuh"
#include "gemm_cluster_sum.cuh"

constexpr int slab_terms = 4 * CHUNK;
constexpr int fragments_across = TILE_N / 8;

// The CHUNK terms from `term` on, of one row of a or one column of b; zeros beyond the edges.
template <bool KMajor, bool Aligned>
KF_DEVICE uint4 load_terms(const Element* __restrict__ matrix, int index, int extent, int term, int k) {
  const Element* from = matrix + (KMajor ? i64{index} * k + term : i64{term} * extent + index);
  if constexpr (KMajor && Aligned) {
    uint4 words{};
    asm volatile(
        "{.reg .pred p; setp.ne.b32 p, %5, 0;\n"
        "@p ld.global.nc.L1::no_allocate.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];}"
        : "+r"(words.x), "+r"(words.y), "+r"(words.z), "+r"(words.w)
        : "l"(from), "r"(int{index < extent && term < k}));
    return words;
  } else {
    alignas(16) Element terms[CHUNK];
#pragma unroll
    for (int i = 0; i < CHUNK; ++i) {
      terms[i] = index < extent && term + i < k ? from[KMajor ? i : i64{i} * extent] : Element{};
    }
    return *reinterpret_cast<uint4*>(terms);
  }
}

// A sum does not care about the order of its terms, as long as a and b agree on it. So each lane takes 16
// consecutive bytes, rather than the scattered pairs that an mma numbers as its own.
KF_DEVICE void multiply_slabs(float (&sums)[4 * FRAGMENTS], const Element* a, const Element* b, int m, int n,
                              int k, int first_term) {
  uint4 rows[SLABS][TILE_M / 8];
  uint4 columns[SLABS][TILE_N / 8];
#pragma unroll
  for (int slab = 0; slab < SLABS; ++slab) {
    const int term = first_term + slab * slab_terms + lane_index() % 4 * CHUNK;
#pragma unroll
    for (int j = 0; j < TILE_N / 8; ++j) {
      const int column = blockIdx.y * TILE_N + 8 * j + lane_index() / 4;
      columns[slab][j] = load_terms<B_K_MAJOR, B_ALIGNED>(b, column, n, term, k);
    }
#pragma unroll
    for (int i = 0; i < TILE_M / 8; ++i) {
      const int row = blockIdx.x * TILE_M + 8 * i + lane_index() / 4;
      rows[slab][i] = load_terms<A_K_MAJOR, A_ALIGNED>(a, row, m, term, k);
    }
  }
#pragma unroll
  for (int slab = 0; slab < SLABS; ++slab) {
#pragma unroll
    for (int i = 0; i < FRAGMENTS; ++i) {
      const uint4 upper = rows[slab][i / fragments_across * 2];
      const uint4 lower = rows[slab][i / fragments_across * 2 + 1];
      const uint4 column = columns[slab][i % fragments_across];
      const u32 row_words[] = {upper.x, lower.x, upper.y, lower.y, upper.z, lower.z, upper.w, lower.w};
      warp_mma<Element>(sums + 4 * i, row_words, column.x, column.y);
      warp_mma<Element>(sums + 4 * i, row_words + 4, column.z, column.w);
    }
  }
}

extern "C" __global__ void __launch_bounds__(32 * WARPS, 1)
    gemm_direct(const Element* a, const Element* b, Element* c, float* parts, const Element* bias, int m,
                int n, int k) {
  extern __shared__ __align__(16) u8 shared[];
  const int warp = threadIdx.x / 32;
  const int layer = blockIdx.z / SPLIT;
  const Output output{c, parts, bias, m, n};
  if (PARTS > 1) start_next_launch();
  output.prefetch_bias(blockIdx.y * TILE_N, TILE_N);
#if SPLIT > 1
  const ClusterSum<FRAGMENTS> cluster_sum(shared + 512 * WARPS * FRAGMENTS,
                                          shared_address(shared + DATA_BYTES));
  if (threadIdx.x == 0) cluster_sum.initialize();
  cluster_arrive_relaxed();
#endif

  if ($batched) {
    a += i64{layer / PARTS} * m * k;
    b += i64{layer / PARTS} * n * k;
  }
  float sums[4 * FRAGMENTS] = {};
  const int share = blockIdx.z % (PARTS * SPLIT) * WARPS + warp;
#pragma unroll 1
  for (int term = share * SLABS * slab_terms; term < k; term += PARTS * SPLIT * WARPS * SLABS * slab_terms) {
    multiply_slabs(sums, a, b, m, n, k, term);
  }

  float4* exchange = reinterpret_cast<float4*>(shared) + lane_index();
#pragma unroll
  for (int i = 0; i < FRAGMENTS; ++i)
    exchange[(i * WARPS + warp) * 32] =
        FragmentOutput<TILE_N>::fragment(sums + i / fragments_across * TILE_N / 2, i % fragments_across);
  __syncthreads();

  const FragmentOutput<TILE_N> fragments(output, layer, blockIdx.x * TILE_M, blockIdx.y * TILE_N);
  const auto store = [&](u32 fragment, float4 total) {
    fragments.store(total, fragment / fragments_across * 16, fragment % fragments_across);
  };
#if SPLIT > 1
  cluster_wait();
#endif
#pragma unroll
  for (int first = 0; first < FRAGMENTS; first += WARPS) {
    const int fragment = first + warp;
    if (FRAGMENTS < WARPS && fragment >= FRAGMENTS) break;
    float4 total = exchange[fragment * WARPS * 32];
#pragma unroll
    for (int other = 1; other < WARPS; ++other) total = total + exchange[(fragment * WARPS + other) * 32];
#if SPLIT > 1
    cluster_sum.send(fragment, total);
#else
    store(fragment, total);
#endif
  }
#if SPLIT > 1
  cluster_sum.receive(warp, WARPS, store);
#endif
}

#include "gemm_parts.cuh"
