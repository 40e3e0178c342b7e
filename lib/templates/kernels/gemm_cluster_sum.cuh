#pragma once
#include "gemm_output.cuh"
#include "hopper.cuh"

// Adds up the fragments (16 x 8 sums, one float4 a lane) of SPLIT blocks of a cluster. Each fragment has an
// owner, into whose shared memory all the blocks write it. The owner adds them in a fixed order, so results
// repeat exactly, and nobody waits for a reply. The blocks' ranks lie `RankStride` apart.
template <int Fragments, int RankStride = 1>
class ClusterSum {
 public:
  // `inbox` has 512 bytes for each fragment, counted up to a multiple of SPLIT.
  KF_DEVICE ClusterSum(u8* inbox, u32 barrier)
      : inbox_(reinterpret_cast<float4*>(inbox) + lane_index()),
        barrier_(barrier),
        share_(cluster_rank() / RankStride) {}

  // Called by one thread, before a cluster barrier that precedes every send().
  KF_DEVICE void initialize() const {
    mbarrier_init(barrier_, 1);
    mbarrier_arrive_expect(barrier_, (Fragments - share_ + SPLIT - 1) / SPLIT * SPLIT * 512);
    mbarrier_init_fence();
  }

  KF_DEVICE void send(u32 fragment, float4 sums) const {
    const u32 owner = fragment % SPLIT;
    store_to_peer(shared_address(inbox_ + (fragment - owner + share_) * 32), barrier_,
                  owner * RankStride + cluster_rank() % RankStride, sums);
  }

  // Calls `store(fragment, total)` for the block's own fragments, shared out among `warps`.
  template <typename Function>
  KF_DEVICE void receive(int warp, int warps, Function store) const {
    mbarrier_wait(barrier_, 0);
#pragma unroll 2
    for (u32 first = warp * SPLIT; first + share_ < Fragments; first += warps * SPLIT) {
      float4 total = inbox_[first * 32];
#pragma unroll
      for (int share = 1; share < SPLIT; ++share) total = total + inbox_[(first + share) * 32];
      store(first + share_, total);
    }
  }

 private:
  float4* inbox_;
  u32 barrier_, share_;
};
