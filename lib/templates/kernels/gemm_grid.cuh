#pragma once
#include "gemm_output.cuh"

//kf let BLOCKS = MATRICES * PARTS * cdiv(M, TILE_M) * cdiv(N, TILE_N)
//kf require BLOCKS < 2 ** 31
//kf scratch parts f32[MATRICES * PARTS * M * N if PARTS > 1 else 1]

// The work of one of BLOCKS blocks: a tile, and a share of K in steps of TILE_K.
struct BlockWork {
  int layer, top, left, first_term, steps;

  // Blocks run down 8 tiles before moving across, so that those in flight share their operands in L2.
  KF_DEVICE BlockWork(int m, int n, int k) {
    const u32 down = divide_up(m, TILE_M);
    const u32 across = divide_up(n, TILE_N);
    layer = blockIdx.x / (down * across);
    const u32 tile = blockIdx.x % (down * across);
    const u32 first_row = tile / (8 * across) * 8;
    const u32 height = min(8U, down - first_row);
    top = (first_row + tile % (8 * across) % height) * TILE_M;
    left = tile % (8 * across) / height * TILE_N;
    steps = divide_up(k, TILE_K * PARTS);
    first_term = layer % PARTS * steps * TILE_K;
  }

  KF_DEVICE i64 matrix() const { return layer / PARTS; }
};
