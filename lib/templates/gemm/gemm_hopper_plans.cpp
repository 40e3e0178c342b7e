#include <algorithm>

#include "base/rounding.hpp"
#include "templates/gemm/gemm_choices.hpp"
#include "templates/gemm/gemm_cost.hpp"

namespace kf {
namespace {

/// For a tile `height` rows high on wgmma's first side, and one panel of K: four instructions to each 64
/// rows. A narrow instruction is bound by reading shared memory, at 128 bytes a cycle.
double wgmma_panel_cycles(std::int64_t height, std::int64_t width) {
  return 4 * (height / 64.0) * std::max(width / 2.0, (64 + width) / 4.0);
}

/// Fills in what the two wgmma kernels have in common, for a ring of at most `stage_limit` stages in `room`
/// bytes. False if the ring would be too short to keep the tensor cores fed.
bool fit_ring(const GemmProblem& problem, GemmTiling& tiling, double panel_cycles, std::int64_t room,
              std::int64_t stage_limit) {
  const auto rows = [&](std::int64_t extent, bool k_major) {
    return k_major || problem.element_bytes == 4 ? extent : round_up(extent, 64);
  };
  const std::int64_t depth = tiling.tile_k * problem.element_bytes / 128;
  const std::int64_t stage_rows =
      depth * (rows(tiling.tile_m, problem.a_k_major) + rows(tiling.tile_n, problem.b_k_major));
  const std::int64_t stages = std::min(stage_limit, room / (128 * stage_rows));
  if (stages < 3) return false;

  const bool multicasts = tiling.cluster_m * tiling.cluster_n > 1;
  // The loader's own loop takes about 190 cycles.
  tiling.step_cycles = std::max(panel_cycles * depth * (stages == 3 ? 1.05 : 1), 190.0);
  tiling.step_wait_cycles = (multicasts ? 1150.0 : 930.0) / (stages - 1);
  tiling.once_cycles =
      3050.0 + stage_rows + (multicasts ? 440 + (50 * tiling.cluster_m * tiling.cluster_n) : 0);
  tiling.load_bytes_per_cycle = 128;
  tiling.packs = true;
  return true;
}

}  // namespace

std::vector<GemmPlan> plan_persistent_gemm(const GemmProblem& problem) {
  std::vector<GemmPlan> plans;
  for (const auto [tile_m, tile_n, ping_pong, cluster_m, cluster_n] :
       gemm_choices<5>({{{64, 128, 192, 256},
                         {16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256},
                         {0, 1},
                         {1, 2, 4},
                         {1, 2, 4}}})) {
    const std::int64_t sharing = ping_pong != 0 ? 1 : (tile_m == 256 ? 2 : tile_m / 64);
    const std::int64_t consumers = ping_pong != 0 ? 2 : sharing;
    const std::int64_t sums = tile_m * tile_n / 128 / sharing;
    const std::int64_t registers = consumers == 3 ? 128 : 208;
    GemmTiling tiling{tile_m, tile_n, 128 / problem.element_bytes, cluster_m, cluster_n};
    const bool repeats = tiling.waves(problem) > 1;
    if (sums > registers || cluster_m * cluster_n > 8 || tile_n % (8 * cluster_m) != 0) continue;
    if (consumers == 3 && tile_n > 192) continue;
    if ((ping_pong != 0 && !repeats) || !tiling.suits(problem)) continue;
    const std::int64_t room = problem.device.max_shared_bytes - 256 - (consumers * 16384);
    if (!fit_ring(problem, tiling, wgmma_panel_cycles(tile_m, tile_n), room, 16)) continue;

    const bool defer = repeats && ping_pong == 0 && problem.element_bytes == 2 && sums * 3 / 2 <= registers;
    const bool tma_store = problem.element_bytes == 2 && problem.is_aligned(problem.n) && tile_n >= 64;
    const double sectors = tile_m * tile_n * problem.element_bytes / 32.0;
    const double activation_cycles =
        problem.activation == "none" || problem.activation == "relu" ? 0 : 0.12 * tile_m * tile_n;
    const double store_cycles = sectors * (tma_store ? 1.9 : (problem.n % 2 == 0 ? 3.3 : 6));
    tiling.job_cycles = ping_pong != 0 ? 0 : 170 + activation_cycles + (sectors * (defer ? 0.1 : 0.6));
    tiling.once_cycles += 490 + activation_cycles + store_cycles;
    // Multicast saves power, which a long product turns into clock speed.
    if (cluster_m * cluster_n > 1) tiling.step_cycles *= cluster_m > 1 ? 0.994 : 0.997;
    plans.push_back({{{"TILE_M", tile_m},
                      {"TILE_N", tile_n},
                      {"CONSUMERS", consumers},
                      {"PING_PONG", ping_pong},
                      {"CLUSTER_M", cluster_m},
                      {"CLUSTER_N", cluster_n},
                      {"DEFER", std::int64_t{defer}},
                      {"TMA_STORE", std::int64_t{tma_store}},
                      {"EVICT_C", std::int64_t{tma_store}}},
                     tiling.time_us(problem)});
  }
  return plans;
}

std::vector<GemmPlan> plan_split_gemm(const GemmProblem& problem) {
  std::vector<GemmPlan> plans;
  for (const auto [height, width, swap, split, parts, depth] :
       gemm_choices<6>({{{64, 128, 256},
                         {8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 160, 192, 256},
                         {0, 1},
                         {1, 2, 3, 4, 6, 8},
                         {1, 2, 4, 8, 16, 32, 64},
                         {1, 2, 4}}})) {
    if (height * width > 128 * 256 || (swap != 0 && problem.m >= problem.n) || (split > 1 && parts > 1))
      continue;
    GemmTiling tiling{.tile_m = swap != 0 ? width : height,
                      .tile_n = swap != 0 ? height : width,
                      .tile_k = depth * 128 / problem.element_bytes,
                      .split = split,
                      .parts = parts};
    if (std::max(divide_up(problem.n, tiling.tile_n), problem.matrices * parts * split) > 65535) continue;
    if ((depth > 1 && tiling.tile_k > problem.k) || !tiling.suits(problem)) continue;
    if (!fit_ring(problem, tiling, wgmma_panel_cycles(height, width), problem.device.max_shared_bytes - 272,
                  8))
      continue;

    const double row_cycles = problem.is_aligned(problem.n) ? 0.16 : (problem.n % 2 == 0 ? 0.32 : 0.8);
    const double result_cycles = swap != 0 ? 1.6 * std::min(row_cycles, 0.32) : row_cycles;
    const auto results = static_cast<double>(height * width);
    const double finishing_cycles =
        (results / split * result_cycles) + (split > 1 ? 440 + (0.37 * results) : 0);
    tiling.once_cycles += finishing_cycles;
    tiling.job_cycles = finishing_cycles + 930;
    plans.push_back({{{"HEIGHT", height},
                      {"WIDTH", width},
                      {"SWAP", swap},
                      {"SPLIT", split},
                      {"PARTS", parts},
                      {"DEPTH", depth}},
                     tiling.time_us(problem)});
  }
  return plans;
}

}  // namespace kf
