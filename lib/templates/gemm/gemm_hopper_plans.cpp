#include <algorithm>

#include "templates/gemm/gemm_choices.hpp"
#include "templates/gemm/gemm_cost.hpp"

namespace kf {
namespace {

/// For a tile `height` rows high on wgmma's first side, and one panel of K: four instructions to each 64
/// rows. A narrow instruction is bound by reading shared memory, at 128 bytes a cycle.
double wgmma_panel_cycles(std::int64_t height, std::int64_t width) {
  return 4 * (height / 64.0) * std::max(width / 2.0, (64 + width) / 4.0);
}

GemmTiling wgmma_tiling(const GemmProblem& problem, std::int64_t tile_m, std::int64_t tile_n) {
  return {.tile_m = tile_m,
          .tile_n = tile_n,
          .tile_k = 128 / problem.element_bytes,
          .start_us = 2.2,
          .load_bytes_per_cycle = 56,
          .packs = true};
}

/// Whether each block's slice of a multicast operand holds whole groups of 8 rows.
bool slices_evenly(const GemmTiling& tiling) {
  return tiling.tile_m % (8 * tiling.cluster_n) == 0 && tiling.tile_n % (8 * tiling.cluster_m) == 0;
}

/// 0 to 1: how much of the tensor cores' time a ring keeps them fed, given `room` bytes for its stages.
double ring_efficiency(const GemmProblem& problem, const GemmTiling& tiling, std::int64_t room) {
  const auto rows = [&](std::int64_t extent, bool k_major) {
    return k_major || problem.element_bytes == 4 ? extent : gemm_cdiv(extent, 64) * 64;
  };
  const std::int64_t stages =
      room / (tiling.tile_k * problem.element_bytes *
              (rows(tiling.tile_m, problem.a_k_major) + rows(tiling.tile_n, problem.b_k_major)));
  if (stages < 3) return 0;
  return stages == 3 ? 0.96 : 1;
}

}  // namespace

std::vector<GemmPlan> plan_persistent_gemm(const GemmProblem& problem) {
  std::vector<GemmPlan> plans;
  for (const auto [tile_m, tile_n, ping_pong, cluster_m, cluster_n] :
       gemm_choices<5>({{{64, 128, 192, 256},
                         {16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256},
                         {0, 1},
                         {1, 2},
                         {1, 2}}})) {
    const std::int64_t sharing = ping_pong != 0 ? 1 : (tile_m == 256 ? 2 : tile_m / 64);
    const std::int64_t consumers = ping_pong != 0 ? 2 : sharing;
    const std::int64_t sums = tile_m * tile_n / 128 / sharing;
    const std::int64_t registers = consumers == 3 ? 128 : 208;
    GemmTiling tiling = wgmma_tiling(problem, tile_m, tile_n);
    tiling.cluster_m = cluster_m;
    tiling.cluster_n = cluster_n;
    const double efficiency =
        ring_efficiency(problem, tiling, problem.device.max_shared_bytes - 256 - (consumers * 16384));
    const bool repeats = tiling.waves(problem) > 1;
    if (sums > registers || efficiency == 0 || !slices_evenly(tiling) || !tiling.suits(problem)) continue;
    if (ping_pong != 0 && !repeats) continue;

    const bool defer = repeats && ping_pong == 0 && problem.element_bytes == 2 && sums * 3 / 2 <= registers;
    const bool tma_store = problem.element_bytes == 2 && problem.is_aligned(problem.n) && tile_n >= 64;
    const double store_cycles = tile_m * tile_n * problem.element_bytes / 32.0;
    tiling.step_cycles = std::max(wgmma_panel_cycles(tile_m, tile_n) / efficiency, 140.0);
    tiling.job_cycles = ping_pong != 0 ? 100 : 200 + (defer ? store_cycles / 8 : store_cycles / 2);
    tiling.start_us += (store_cycles / 4000) + (cluster_m * cluster_n > 1 ? 0.3 : 0);
    plans.push_back({{{"TILE_M", tile_m},
                      {"TILE_N", tile_n},
                      {"CONSUMERS", consumers},
                      {"PING_PONG", ping_pong},
                      {"CLUSTER_M", cluster_m},
                      {"CLUSTER_N", cluster_n},
                      {"DEFER", std::int64_t{defer}},
                      {"TMA_STORE", std::int64_t{tma_store}}},
                     tiling.time_us(problem)});
  }
  return plans;
}

std::vector<GemmPlan> plan_split_gemm(const GemmProblem& problem) {
  std::vector<GemmPlan> plans;
  for (const auto [height, width, swap, split, parts] :
       gemm_choices<5>({{{64, 128, 256},
                         {8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 160, 192, 256},
                         {0, 1},
                         {1, 2, 3, 4, 6, 7, 8},
                         {1, 4, 16, 64}}})) {
    if (swap != 0 && problem.m >= problem.n) continue;
    GemmTiling tiling =
        swap != 0 ? wgmma_tiling(problem, width, height) : wgmma_tiling(problem, height, width);
    tiling.split = split;
    tiling.parts = parts;
    const double efficiency = ring_efficiency(problem, tiling, problem.device.max_shared_bytes - 272);
    const bool fits_grid =
        std::max(gemm_cdiv(problem.n, tiling.tile_n), problem.matrices * parts * split) <= 65535;
    if (height * width > 128 * 256 || efficiency == 0 || !fits_grid || !tiling.suits(problem)) continue;

    const double results = static_cast<double>(height * width);
    tiling.step_cycles = std::max(wgmma_panel_cycles(height, width) / efficiency, 140.0);
    tiling.job_cycles = 600 + (results / split / (swap != 0 ? 4 : 8)) + (split > 1 ? 400 + (results / 8) : 0);
    tiling.start_us -= 0.35;
    plans.push_back(
        {{{"HEIGHT", height}, {"WIDTH", width}, {"SWAP", swap}, {"SPLIT", split}, {"PARTS", parts}},
         tiling.time_us(problem)});
  }
  return plans;
}

}  // namespace kf
