#pragma once

#include <cstdint>
#include <vector>

#include "templates/gemm/gemm_problem.hpp"

namespace kf {

/// Knob values for one kernel, and how long the cost model expects them to take.
struct GemmPlan {
  KnobValues knobs;
  double time_us = 0;
};

/// How a configuration shares out the product. A job is one block's work on one tile.
struct GemmTiling {
  std::int64_t tile_m = 1, tile_n = 1;
  std::int64_t tile_k = 1;                    ///< The terms of one step.
  std::int64_t cluster_m = 1, cluster_n = 1;  ///< Blocks that share operands by multicast.
  std::int64_t split = 1;                     ///< Blocks of a cluster that share K.
  std::int64_t parts = 1;                     ///< Shares of K that a second launch adds up.
  double step_cycles = 0;                     ///< Of a multiprocessor, were its operands at hand.
  double step_wait_cycles = 0;  ///< Memory's latency, over the steps whose loads are in flight together.
  double job_cycles = 0;   ///< What each job after a multiprocessor's first adds, with its arithmetic idle.
  double once_cycles = 0;  ///< The launch, the first load and the last store.
  double load_bytes_per_cycle = 0;  ///< The most that the kernel draws into one multiprocessor.
  bool packs = false;               ///< Whether it reads packed operands where the problem has any.

  std::int64_t jobs(const GemmProblem& problem) const;
  std::int64_t steps(const GemmProblem& problem) const;
  /// How many jobs the busiest multiprocessor runs.
  std::int64_t waves(const GemmProblem& problem) const;
  /// False for a tile that is mostly padding, or a share of K that is empty or leaves too many partial sums.
  bool suits(const GemmProblem& problem) const;
  double time_us(const GemmProblem& problem) const;
};

// The configurations worth considering for each kernel, in no order. All pass the kernel's `require`s.
std::vector<GemmPlan> plan_persistent_gemm(const GemmProblem& problem);
std::vector<GemmPlan> plan_split_gemm(const GemmProblem& problem);
std::vector<GemmPlan> plan_direct_gemm(const GemmProblem& problem);
std::vector<GemmPlan> plan_mma_gemm(const GemmProblem& problem);
std::vector<GemmPlan> plan_fma_gemm(const GemmProblem& problem);
std::vector<GemmPlan> plan_portable_gemm(const GemmProblem& problem);

}  // namespace kf
