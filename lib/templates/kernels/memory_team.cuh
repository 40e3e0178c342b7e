// How threads share lines. A line is the elements along the operation's axes: a row if those are innermost,
// otherwise a column. A team is AXIS_THREADS members that take turns along a line, times SIDE_THREADS that
// stand side by side on neighbouring columns. Teams in several blocks may share their lines in a cluster.
#pragma once
#include "memory_cluster.cuh"
#include "memory_stages.cuh"

//kf tune AXIS_THREADS = 32, 1, 2, 4, 8, 16, 64, 128, 256, 512, 1024
//kf let kf_team = AXIS_THREADS * SIDE_THREADS
//kf require kf_team <= 1024
//kf let kf_block = max(kf_team, 128)
// A long row of any length is read in aligned vectors, and its ends one element a thread.
//kf let KF_VECTOR = kf_widest if kf_peels and AXIS_THREADS >= 16 and kf_length >= 32 * kf_widest else kf_alignment
//kf let KF_HAS_ENDS = KF_VECTOR != kf_alignment
//kf let kf_vectors = kf_length // KF_VECTOR if kf_rows else kf_length
//kf let kf_blocks = cdiv(kf_outer * cdiv(kf_inner, SIDE_THREADS * KF_VECTOR), kf_block // kf_team) * CLUSTER_BLOCKS
//kf let kf_lines = 1 if kf_rows else KF_VECTOR
//kf let kf_layers = max(1, AXIS_THREADS * min(SIDE_THREADS, 32) // 32)
//kf let kf_slots = (kf_layers if kf_layers > 1 else 0) + (CLUSTER_BLOCKS if CLUSTER_BLOCKS > 1 else 0)
// A block may declare 48 KiB of shared memory.
//kf require kf_block // AXIS_THREADS * kf_lines * kf_slots * kf_state_bytes <= 48000
//kf require CLUSTER_BLOCKS == 1 or ARCH >= 90

constexpr int TEAM_THREADS = AXIS_THREADS * SIDE_THREADS;
constexpr int BLOCK_THREADS = greatest(TEAM_THREADS, 128);
constexpr int TEAMS = BLOCK_THREADS / TEAM_THREADS;
// A team's members lie in layers, each of which is within one warp.
constexpr int LAYER_MEMBERS = least(greatest(32 / SIDE_THREADS, 1), AXIS_THREADS);
constexpr int LAYERS = AXIS_THREADS / LAYER_MEMBERS;
// A vector holds several positions of one row, or one position of several columns.
constexpr int LINES = ALONG_ROWS ? 1 : KF_VECTOR;
constexpr int VECTOR_POSITIONS = KF_VECTOR / LINES;
constexpr u32 WHOLE_WARP = 0xffffffffU;

struct Seat {
  int team, member, side;
  int rank;  // Of the block in its cluster.
  // A thread past the last line shadows that line and writes nothing, so that it can join every barrier.
  bool writes;
  Index outer, inner;
  Index first, vectors;  // The line's aligned vectors start at position `first`.
  bool has_end;
  Index end;  // The position, before or after the vectors, that this thread takes singly.

  KF_DEVICE Place vector(Index index) const { return {outer, first + index * VECTOR_POSITIONS, inner}; }
  KF_DEVICE Place single() const { return {outer, end, inner}; }
};

// `block` counts the clusters that cover different lines. `takes_ends` must hold in one of those that share a
// line.
KF_DEVICE Seat find_seat(const Tensors& t, u32 block, bool takes_ends) {
  Seat seat;
  seat.team = TEAMS == 1 ? 0 : threadIdx.x / TEAM_THREADS;
  seat.member = threadIdx.x / SIDE_THREADS % AXIS_THREADS;
  seat.side = threadIdx.x % SIDE_THREADS;
  seat.rank = blockIdx.x % CLUSTER_BLOCKS;
  const Unsigned strip = Unsigned{block} * TEAMS + seat.team;
  const Unsigned strips_across = ALONG_ROWS ? 1 : divide_up(t.inner, SIDE_THREADS * KF_VECTOR);
  const Index outer = strip / strips_across;
  const Index inner = (strip % strips_across * SIDE_THREADS + seat.side) * KF_VECTOR;
  seat.writes = (TEAMS == 1 || outer < t.outer) && (ALONG_ROWS || inner < t.inner);
  seat.outer = TEAMS == 1 ? outer : min(outer, t.outer - 1);
  seat.inner = ALONG_ROWS ? 0 : min(inner, t.inner - KF_VECTOR);
  seat.first = KF_HAS_ENDS ? -(seat.outer * t.length) & (KF_VECTOR - 1) : 0;
  seat.vectors = static_cast<Unsigned>(t.length - seat.first) / VECTOR_POSITIONS;
  seat.end = seat.member + (seat.member < seat.first ? 0 : seat.vectors * VECTOR_POSITIONS);
  seat.has_end = KF_HAS_ENDS && takes_ends && seat.rank == 0 && seat.end < t.length;
  return seat;
}

template <typename S>
KF_DEVICE S shuffle_xor(S state, int mask) {
  u32 words[sizeof(S) / 4];
  memcpy(words, &state, sizeof(S));
#pragma unroll
  for (u32& word : words) word = __shfl_xor_sync(WHOLE_WARP, word, mask);
  memcpy(&state, words, sizeof(S));
  return state;
}

template <int MEMBERS, typename S, typename Merge>
KF_DEVICE S merge_in_warp(S state, Merge merge) {
#pragma unroll
  for (int step = 1; step < MEMBERS; step *= 2) state = merge(state, shuffle_xor(state, step * SIDE_THREADS));
  return state;
}

// The members of a layer divide the slots among them.
template <int COUNT, typename S, typename Merge>
KF_DEVICE S merge_slots(const Seat& seat, const S (&slots)[COUNT][SIDE_THREADS], Merge merge) {
  constexpr int sharers = least(COUNT, LAYER_MEMBERS);
  const int first = seat.member & (sharers - 1);
  S state = slots[first][seat.side];
#pragma unroll 4
  for (int i = sharers; i < COUNT; i += sharers) state = merge(state, slots[first + i][seat.side]);
  return merge_in_warp<sharers>(state, merge);
}

// Each block sends its states to all the others and reads only its own memory, so none must wait to exit.
template <int ROUND, typename S, typename Merge>
KF_DEVICE void merge_in_cluster(const Seat& seat, S (&states)[LINES], Merge merge) {
  __shared__ S slots[TEAMS][LINES][CLUSTER_BLOCKS][SIDE_THREADS];
  for (int peer = seat.member; peer < CLUSTER_BLOCKS; peer += AXIS_THREADS) {
    unrolled<LINES>(
        [&](int l) { send_to_peer(ROUND, peer, &slots[seat.team][l][seat.rank][seat.side], states[l]); });
  }
  receive_from_peers(ROUND, sizeof(slots));
  unrolled<LINES>([&](int l) { states[l] = merge_slots(seat, slots[seat.team][l], merge); });
}

// Gives every member the merge of all members' states, in an order that never varies. Each type of `merge`
// has its own shared memory, and may be used once. In a cluster, so may each ROUND.
template <int ROUND = 0, typename S, typename Merge>
KF_DEVICE void merge_in_team(const Seat& seat, S (&states)[LINES], Merge merge) {
#pragma unroll
  for (S& state : states) state = merge_in_warp<LAYER_MEMBERS>(state, merge);
  if constexpr (LAYERS > 1) {
    __shared__ S slots[TEAMS][LINES][LAYERS][SIDE_THREADS];
    if (seat.member % LAYER_MEMBERS == 0) {
#pragma unroll
      for (int l = 0; l < LINES; ++l) slots[seat.team][l][seat.member / LAYER_MEMBERS][seat.side] = states[l];
    }
    __syncthreads();
#pragma unroll
    for (int l = 0; l < LINES; ++l) states[l] = merge_slots(seat, slots[seat.team][l], merge);
  }
  if constexpr (CLUSTER_BLOCKS > 1) merge_in_cluster<ROUND>(seat, states, merge);
}
