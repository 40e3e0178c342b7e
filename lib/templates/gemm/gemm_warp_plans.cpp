#include <algorithm>

#include "base/rounding.hpp"
#include "templates/gemm/gemm_choices.hpp"
#include "templates/gemm/gemm_cost.hpp"

namespace kf {
namespace {

/// The cycles in which one multiprocessor's mma.sync multiplies a tile by `terms` of K.
double mma_cycles(const GemmProblem& problem, const GemmTiling& tiling) {
  const int arch = problem.device.arch;
  const double products_per_cycle = (arch == 80 || arch == 90 ? 2048.0 : 1024.0) / problem.element_bytes;
  return tiling.tile_m * tiling.tile_n * tiling.tile_k / products_per_cycle;
}

}  // namespace

std::vector<GemmPlan> plan_direct_gemm(const GemmProblem& problem) {
  const bool loads_vectors = problem.a_k_major && problem.b_k_major && problem.is_aligned(problem.k);
  std::vector<GemmPlan> plans;
  for (const auto [tile_m, tile_n, warps, slabs, split, parts] : gemm_choices<6>(
           {{{16, 32, 64}, {8, 16, 32, 64}, {1, 2, 4, 8, 16}, {1, 2, 4}, {1, 2, 4, 8}, {1, 16}}})) {
    GemmTiling tiling{.tile_m = tile_m,
                      .tile_n = tile_n,
                      .tile_k = warps * slabs * 64 / problem.element_bytes,
                      .split = split,
                      .parts = parts,

                      .load_bytes_per_cycle = loads_vectors ? 43.0 : 12.0};
    const std::int64_t fragments = tile_m * tile_n / 128;
    const bool fits = (4 * fragments) + (slabs * (tile_m + tile_n) / 2) <= (warps == 16 ? 96 : 208) &&
                      512 * ((warps + 1) * fragments + split) < problem.device.max_shared_bytes &&
                      std::max(divide_up(problem.n, tile_n), problem.matrices * parts * split) <= 65535;
    if (!fits || (split > 1 && problem.device.arch != 90) || !tiling.suits(problem)) continue;

    // A step waits for memory once, unless other blocks on the multiprocessor fill the gap.
    const double resident =
        static_cast<double>(std::clamp<std::int64_t>(16 / warps, 1, tiling.waves(problem)));
    const double waiting_cycles = tiling.steps(problem) > 1 ? 1600 / resident : 0;
    tiling.step_cycles = waiting_cycles + (mma_cycles(problem, tiling) * 4 /
                                           static_cast<double>(std::min<std::int64_t>(warps, 4)));
    if (!loads_vectors) tiling.step_cycles += 25.0 * slabs * (tile_m + tile_n);
    tiling.job_cycles =
        (fragments * ((33.0 * warps) + (20.0 / split))) + (split > 1 ? 440 + (48 * fragments) : 0);
    tiling.once_cycles = 3000 + tiling.job_cycles;
    plans.push_back({{{"TILE_M", tile_m},
                      {"TILE_N", tile_n},
                      {"WARPS", warps},
                      {"SLABS", slabs},
                      {"SPLIT", split},
                      {"PARTS", parts}},
                     tiling.time_us(problem)});
  }
  return plans;
}

std::vector<GemmPlan> plan_mma_gemm(const GemmProblem& problem) {
  std::vector<GemmPlan> plans;
  for (const auto [tile_m, tile_n, warp_m, warp_n, parts] :
       gemm_choices<5>({{{64, 128, 256}, {64, 128, 256}, {32, 64}, {32, 64}, {1, 2, 4, 8, 16, 32, 64}}})) {
    GemmTiling tiling{.tile_m = tile_m,
                      .tile_n = tile_n,
                      .tile_k = 128 / problem.element_bytes,
                      .parts = parts,
                      .job_cycles = 500 + (tile_m * tile_n / 8.0),
                      .once_cycles = 4500 + (tile_m * tile_n / 8.0),
                      .load_bytes_per_cycle = 64,
                      .packs = true};
    const std::int64_t warps = tile_m / warp_m * (tile_n / warp_n);
    const std::int64_t stages = std::min<std::int64_t>(
        tile_m + tile_n <= 192 ? 4 : 3, problem.device.max_shared_bytes / (128 * (tile_m + tile_n)));
    if (warps < 4 || warps > 8 || stages < 2 || !tiling.suits(problem)) continue;
    // Shared memory moves one row of 128 bytes a cycle, and overlaps the products only in part.
    const auto shared_cycles = static_cast<double>((warps * (warp_m + warp_n)) + tile_m + tile_n);
    tiling.step_cycles = mma_cycles(problem, tiling) + (shared_cycles / 4);
    plans.push_back({{{"TILE_M", tile_m},
                      {"TILE_N", tile_n},
                      {"WARP_M", warp_m},
                      {"WARP_N", warp_n},
                      {"STAGES", stages},
                      {"PARTS", parts}},
                     tiling.time_us(problem)});
  }
  return plans;
}

std::vector<GemmPlan> plan_fma_gemm(const GemmProblem& problem) {
  std::vector<GemmPlan> plans;
  for (const auto [tile_m, tile_n, tile_k, thread_m, thread_n, parts] :
       gemm_choices<6>({{{16, 32, 64, 128, 256},
                         {32, 64, 128, 256},
                         {8, 16},
                         {4, 8, 16},
                         {4, 8},
                         {1, 2, 4, 8, 16, 32, 64}}})) {
    GemmTiling tiling{.tile_m = tile_m,
                      .tile_n = tile_n,
                      .tile_k = tile_k,
                      .parts = parts,
                      .job_cycles = tile_m * tile_n / 8.0,
                      .once_cycles = 3500 + (tile_m * tile_n / 8.0),
                      .load_bytes_per_cycle = 32};
    const std::int64_t threads = tile_m * tile_n / (thread_m * thread_n);
    const bool fits = tile_m % (4 * thread_m) == 0 && tile_n % (8 * thread_n) == 0 && threads <= 256 &&
                      4 * threads >= std::max(tile_m, tile_n) && tile_k * (tile_m + tile_n) <= 32 * threads &&
                      tile_k * (tile_m + tile_n + 8) <= 6144;
    if (!fits || !tiling.suits(problem)) continue;
    const double resident =
        static_cast<double>(std::clamp<std::int64_t>(512 / threads, 1, tiling.waves(problem)));
    const double instructions = (tile_k * ((thread_m * thread_n) + thread_m + thread_n)) + 60.0;
    tiling.step_cycles = std::max(instructions * std::max(threads / 128.0, 1 / resident), 1000 / resident);
    plans.push_back({{{"TILE_M", tile_m},
                      {"TILE_N", tile_n},
                      {"TILE_K", tile_k},
                      {"THREAD_M", thread_m},
                      {"THREAD_N", thread_n},
                      {"PARTS", parts}},
                     tiling.time_us(problem)});
  }
  return plans;
}

std::vector<GemmPlan> plan_portable_gemm(const GemmProblem& problem) {
  std::vector<GemmPlan> plans;
  for (const auto [items_m, items_n, item_m, item_n] :
       gemm_choices<4>({{{4, 8, 16}, {4, 8, 16}, {1, 4, 8}, {4, 8}}})) {
    GemmTiling tiling{
        .tile_m = items_m * item_m, .tile_n = items_n * item_n, .tile_k = 16, .load_bytes_per_cycle = 32};
    const std::int64_t items = items_m * items_n;
    const std::int64_t lines = tiling.tile_m + tiling.tile_n;
    if (items > problem.device.max_threads || 64 * lines > problem.device.max_shared_bytes) continue;
    if (!tiling.suits(problem)) continue;
    const std::int64_t lanes = problem.device.is_cpu ? 8 : 64;
    tiling.step_cycles =
        16.0 * ((divide_up(items, lanes) * ((item_m * item_n) + item_m + item_n)) + (8.0 * lines / lanes));
    plans.push_back({{{"ITEMS_M", items_m}, {"ITEMS_N", items_n}, {"ITEM_M", item_m}, {"ITEM_N", item_n}},
                     tiling.time_us(problem)});
  }
  return plans;
}

}  // namespace kf
