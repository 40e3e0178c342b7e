#pragma once
// Asynchronous copies need rows that start on 16 bytes, and tf32 products need K-major operands. An operand
// that is neither is first packed: copied to scratch, with rows padded by zeros to a multiple of 128 bytes.
// Include this before the product's launch.
#include "gemm_output.cuh"

//kf let PACK_A = $pack_a
//kf let PACK_B = $pack_b
//kf require (PACK_A or A_ALIGNED) and (PACK_B or B_ALIGNED)
//kf require 1 <= MATRICES <= 65535 and min(M, N, K) >= 1
// The elements in 128 bytes.
//kf let PANEL = 128 // ELEMENT_BYTES

// The operands as the product sees them: LINES rows of LENGTH elements, PITCH apart.
//kf let A_ALONG_K = A_K_MAJOR or ELEMENT_BYTES == 4
//kf let A_LINES = M if A_ALONG_K else K
//kf let A_LENGTH = K if A_ALONG_K else M
//kf let A_PITCH = cdiv(A_LENGTH, PANEL) * PANEL if PACK_A else A_LENGTH
//kf let B_ALONG_K = B_K_MAJOR or ELEMENT_BYTES == 4
//kf let B_LINES = N if B_ALONG_K else K
//kf let B_LENGTH = K if B_ALONG_K else N
//kf let B_PITCH = cdiv(B_LENGTH, PANEL) * PANEL if PACK_B else B_LENGTH

//kf scratch packed_a $type[MATRICES * A_LINES * A_PITCH if PACK_A else 1]
//kf scratch packed_b $type[MATRICES * B_LINES * B_PITCH if PACK_B else 1]
//kf launch gemm_pad(a, packed_a, A_LINES, A_LENGTH, A_PITCH) grid(cdiv(A_LINES, 8) * cdiv(A_PITCH, 64 * CHUNK), MATRICES) block(32, 8) when(PACK_A and A_ALONG_K == A_K_MAJOR)
//kf launch gemm_pad(b, packed_b, B_LINES, B_LENGTH, B_PITCH) grid(cdiv(B_LINES, 8) * cdiv(B_PITCH, 64 * CHUNK), MATRICES) block(32, 8) when(PACK_B and B_ALONG_K == B_K_MAJOR) overlap
//kf launch gemm_transpose(a, packed_a, A_LINES, A_LENGTH, A_PITCH) grid(cdiv(A_LINES, 32) * A_PITCH // 32, MATRICES) block(32, 8) when(A_ALONG_K != A_K_MAJOR) overlap
//kf launch gemm_transpose(b, packed_b, B_LINES, B_LENGTH, B_PITCH) grid(cdiv(B_LINES, 32) * B_PITCH // 32, MATRICES) block(32, 8) when(B_ALONG_K != B_K_MAJOR) overlap

#if PACK_A || PACK_B
// The two operands are packed at the same time. The product awaits only the second, so that one must not end
// before the first.
KF_DEVICE void keep_launch_order() {
  if (blockIdx.x == 0 && blockIdx.y == 0) await_previous_launch();
}

// Each warp copies 64 chunks of one row.
extern "C" __global__ void gemm_pad(const Element* __restrict__ from, Element* __restrict__ to, int lines,
                                    int length, int pitch) {
  start_next_launch();
  const int blocks_across = divide_up(pitch, 64 * CHUNK);
  const int line = blockIdx.x / blocks_across * 8 + threadIdx.y;
  const int first = (blockIdx.x % blocks_across * 64 + threadIdx.x) * CHUNK;
  if (line >= lines) return;
  from += (i64{blockIdx.y} * lines + line) * length + first;
  to += (i64{blockIdx.y} * lines + line) * pitch + first;

  alignas(16) Element chunks[2][CHUNK];
#pragma unroll
  for (int i = 0; i < 2 * CHUNK; ++i) {
    const int at = i / CHUNK * 32 * CHUNK + i % CHUNK;
    chunks[i / CHUNK][i % CHUNK] = first + at < length ? from[at] : Element{};
  }
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int at = i * 32 * CHUNK;
    if (first + at < pitch) *reinterpret_cast<uint4*>(to + at) = *reinterpret_cast<uint4*>(chunks[i]);
  }
  keep_launch_order();
}
#endif

#if A_ALONG_K != A_K_MAJOR || B_ALONG_K != B_K_MAJOR
// `from` has `length` rows of `lines` elements.
extern "C" __global__ void gemm_transpose(const Element* __restrict__ from, Element* __restrict__ to,
                                          int lines, int length, int pitch) {
  __shared__ Element square[32][33];
  start_next_launch();
  const int top = blockIdx.x / (pitch / 32) * 32;
  const int left = blockIdx.x % (pitch / 32) * 32;
  const int x = threadIdx.x;
#pragma unroll
  for (int i = 0; i < 32; i += 8) {
    const int y = i + threadIdx.y;
    const bool inside = left + y < length && top + x < lines;
    square[y][x] = inside ? from[(i64{blockIdx.y} * length + left + y) * lines + top + x] : Element{};
  }
  __syncthreads();
  for (int y = threadIdx.y; y < 32 && top + y < lines; y += 8) {
    to[(i64{blockIdx.y} * lines + top + y) * pitch + left + x] = square[x][y];
  }
  keep_launch_order();
}
#endif
