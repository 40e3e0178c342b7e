#pragma once
// Cuts attention into tiles: TILE_ROWS queries of one slab against the keys that they see, KEYS at a time.
// A slab is one head's queries, or those of all heads that share their keys, which lie one after another.
#include "prelude.cuh"

// Few queries fill a tile better when stacked. Long causal heads stay apart, so that tiles sort by length.
//kf let STACKED = 1 if CAUSAL and NQ >= TILE_ROWS else H // HKV
//kf let SLABS = B * H // STACKED
//kf let SLAB_ROWS = STACKED * NQ
//kf let TILES = SLABS * cdiv(SLAB_ROWS, TILE_ROWS) * SPLITS
//kf let SPLIT_KEYS = 1 if SPLITS > 1 else 0
//kf require D % 8 == 0 and D <= 256
//kf require max(TILES, SLAB_ROWS, NK) < 2 ** 30
//kf require SPLITS == 1 or TILES <= 8 * SM_COUNT

struct Problem {
  int slabs;
  int slab_rows;
  int slabs_per_key_head;
  int queries;
  int keys;
  int head_size;
  int splits;   // Tiles that share one run of queries and divide its keys.
  float scale;  // Of the scores, times log2(e).

  KF_DEVICE int tiles_per_slab() const { return (slab_rows + TILE_ROWS - 1) / TILE_ROWS; }
  KF_DEVICE int tile_count() const { return slabs * tiles_per_slab() * splits; }
  // The last query sees every key.
  KF_DEVICE int keys_seen_by(int row) const {
    return CAUSAL ? keys - queries + 1 + static_cast<u32>(row) % queries : keys;
  }
};

struct Tile {
  int slab;
  int row;
  int split;
  int key;  // The next to be processed.
  int end_key;
};

// The order of tiles decides how evenly they load the multiprocessors, and whether keys stay in the cache.
enum class TileOrder {
  by_slab,        // Each slab's tiles together, longest first.
  folded,         // By slab too, but long and short tiles alternate: causal pairs are all equally long.
  longest_first,  // Over all slabs.
};

template <TileOrder Order>
KF_DEVICE Tile tile_at(const Problem& problem, u32 index) {
  Tile tile{};
  if constexpr (SPLIT_KEYS) {
    tile.split = index % problem.splits;
    index /= problem.splits;
  }
  const int count = problem.tiles_per_slab();
  tile.slab = Order == TileOrder::longest_first ? index % problem.slabs : index / count;
  int rank = Order == TileOrder::longest_first ? index / problem.slabs : index % count;
  if constexpr (Order == TileOrder::folded) rank = rank % 2 == 0 ? rank / 2 : count - 1 - rank / 2;
  tile.row = (count - 1 - rank) * TILE_ROWS;
  // A tile that runs past the end of a head holds that head's last query.
  tile.end_key = min(problem.keys, problem.keys_seen_by(tile.row) + TILE_ROWS - 1);
  if constexpr (SPLIT_KEYS) {
    const int share = ((tile.end_key - 1) / (KEYS * problem.splits) + 1) * KEYS;
    tile.key = tile.split * share;
    tile.end_key = min(tile.end_key, tile.key + share);
  }
  return tile;
}
