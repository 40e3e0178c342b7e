#include "templates/attention/attention_cost.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "base/rounding.hpp"

// Estimates are in clock cycles of one multiprocessor. They only have to put the candidates in order.
namespace kf {
namespace {

constexpr std::array<std::int64_t, 9> split_counts{1, 2, 3, 4, 6, 8, 12, 16, 32};
constexpr std::size_t suggestion_count = 8;

constexpr double exponentials_per_cycle = 16;
constexpr double wgmma_flops_per_cycle = 4096;
constexpr double mma_flops_per_cycle = 2048;
constexpr double cache_bytes_per_cycle = 40;  // What one multiprocessor can draw.
constexpr double cycles_per_us = 1550;
constexpr double merge_cycles = 3 * cycles_per_us;  // A second launch and its trip to memory.

using RankedKnobs = std::multimap<double, KnobValues>;

/// How kernels/attention_tiles.cuh cuts a problem.
struct AttentionTiling {
  std::int64_t splits = 1;
  std::int64_t tiles = 0;
  double mean_steps = 0;
  double most_steps = 0;
};

/// Empty where the keys are too few, or the tiles already too many, to be split this finely.
std::optional<AttentionTiling> cut_tiles(const AttentionProblem& problem, const DeviceInfo& device,
                                         std::int64_t rows, std::int64_t keys, std::int64_t splits) {
  const bool triangular = problem.causal && problem.queries >= rows;
  const std::int64_t per_key_head = triangular ? problem.group * divide_up(problem.queries, rows)
                                               : divide_up(problem.group * problem.queries, rows);
  AttentionTiling tiling{.splits = splits, .tiles = problem.key_heads * per_key_head * splits};
  if (splits > 1 && (splits > divide_up(problem.keys, keys) || tiling.tiles > 8 * device.sm_count)) return {};
  tiling.most_steps = divide_up(problem.keys, keys * splits);
  const std::int64_t fewest_keys = triangular ? problem.keys - problem.queries + rows : problem.keys;
  tiling.mean_steps = (tiling.most_steps + divide_up(fewest_keys, keys * splits)) / 2;
  return tiling;
}

double memory_cycles(const AttentionProblem& problem, const DeviceInfo& device) {
  if (device.peak_bytes_per_us <= 0) return 0;
  const double rows = 2.0 * problem.key_heads * (problem.keys + problem.group * problem.queries);
  return 2 * rows * problem.head_size / device.peak_bytes_per_us * cycles_per_us;
}

double total_cycles(const AttentionProblem& problem, const DeviceInfo& device, const AttentionTiling& tiling,
                    double compute_cycles) {
  const double memory = memory_cycles(problem, device);
  // The two overlap, but not wholly.
  return std::max(compute_cycles, memory) + 0.1 * std::min(compute_cycles, memory) +
         (tiling.splits > 1 ? merge_cycles + 100.0 * tiling.splits : 0);
}

std::vector<KnobValues> cheapest(const RankedKnobs& ranked) {
  std::vector<KnobValues> best;
  for (const auto& [cycles, knobs] : ranked) {
    if (best.size() == suggestion_count) break;
    best.push_back(knobs);
  }
  return best;
}

struct WgmmaShape {
  std::int64_t consumers, keys, cluster, head;

  std::int64_t rows() const { return 64 * consumers; }
  std::int64_t spare_registers() const { return (consumers == 3 ? 128 : 208) - head / 2 - keys * 3 / 4; }

  /// A step takes as long as its busiest unit, or as one warpgroup's products and softmax end to end.
  double step_cycles() const {
    const double products = 4.0 * 64 * keys * head / wgmma_flops_per_cycle;
    const double softmax = 1.2 * 64 * keys / exponentials_per_cycle;
    const double copies = 4.0 * keys * head / cluster / cache_bytes_per_cycle;
    constexpr double waits = 350;  // Measured on an H100 with heads of 64, where this chain is the limit.
    // Copies draw power that would otherwise raise the clock, so they cost a little even when hidden.
    return std::max({consumers * products, consumers * softmax, products + softmax + waits, copies}) + 20 +
           0.02 * copies;
  }
};

void rank_wgmma(const AttentionProblem& problem, const DeviceInfo& device, const WgmmaShape& shape,
                const AttentionTiling& tiling, RankedKnobs& ranked) {
  const bool queries_in_registers = shape.spare_registers() >= shape.head / 4;
  const std::int64_t shared_rows = (device.max_shared_bytes - 2048) / (2 * shape.head);
  const std::int64_t query_rows = shape.rows() * (queries_in_registers ? 1 : 2);
  const std::int64_t slots = std::clamp<std::int64_t>((shared_rows - query_rows) / shape.keys, 4, 6);
  if (shape.spare_registers() < 0 || shape.rows() + slots * shape.keys > shared_rows) return;

  const std::int64_t clusters = std::max<std::int64_t>(1, device.sm_count / shape.cluster);
  // Sorting all tiles by length balances best, but every head is then in use at once and must fit the cache.
  const bool fold = tiling.mean_steps < tiling.most_steps && tiling.splits == 1 &&
                    tiling.tiles > 2 * clusters &&
                    4 * problem.key_heads * problem.keys * problem.head_size > device.cache_bytes / 2;
  const std::int64_t rounds =
      fold ? 2 * divide_up(tiling.tiles, 2 * clusters) : divide_up(tiling.tiles, clusters);
  const double steps = std::max(rounds * tiling.mean_steps, tiling.most_steps) + 0.3 * rounds + 1;
  const double start_cycles = shape.cluster > 1 ? 500 : 0;
  ranked.emplace(total_cycles(problem, device, tiling, steps * shape.step_cycles() + start_cycles),
                 KnobValues{{"CONSUMERS", shape.consumers},
                            {"KEYS", shape.keys},
                            {"SLOTS", slots},
                            {"QUERIES_IN_REGISTERS", std::int64_t{queries_in_registers}},
                            {"CLUSTER", shape.cluster},
                            {"PING_PONG", std::int64_t{shape.consumers > 1}},
                            {"FOLD", std::int64_t{fold}},
                            {"SPLITS", tiling.splits}});
}

struct MmaShape {
  std::int64_t warps, strips, keys, head;

  std::int64_t rows() const { return 16 * strips * warps; }
  std::int64_t shared_bytes() const { return (rows() + 2 * keys) * (2 * head + 16); }
  std::int64_t sums() const { return strips * (head + keys) / 2; }

  /// For `blocks` blocks that share a multiprocessor to take one step each.
  double step_cycles(std::int64_t blocks) const {
    const double products = 4.0 * rows() * keys * head / mma_flops_per_cycle;
    const double shared_reads = warps * (4.0 * keys + 32.0 * strips) * head / 128;
    const double softmax = 1.0 * rows() * keys / exponentials_per_cycle;
    const double copies = 4.0 * keys * head / cache_bytes_per_cycle;
    constexpr double copy_latency = 1200;
    const double alone = (products + softmax) * 4 / std::min<std::int64_t>(warps, 4) + copy_latency;
    return std::max(blocks * (std::max({products, shared_reads, copies}) + softmax / 2 + 100), alone);
  }
};

void rank_mma(const AttentionProblem& problem, const DeviceInfo& device, const MmaShape& shape,
              const AttentionTiling& tiling, RankedKnobs& ranked) {
  if (shape.shared_bytes() > device.max_shared_bytes || shape.sums() > 192) return;
  const std::int64_t each = divide_up(tiling.tiles, std::max(1, device.sm_count));
  const std::int64_t resident = std::min({each, device.max_shared_bytes / shape.shared_bytes(),
                                          65536 / (32 * shape.warps * (shape.sums() + 64))});
  const double steps = std::max(divide_up(each, resident) * (tiling.mean_steps + 1), tiling.most_steps);
  ranked.emplace(
      total_cycles(problem, device, tiling, steps * shape.step_cycles(resident)),
      KnobValues{
          {"WARPS", shape.warps}, {"STRIPS", shape.strips}, {"KEYS", shape.keys}, {"SPLITS", tiling.splits}});
}

}  // namespace

std::vector<KnobValues> suggest_attention_wgmma(const AttentionProblem& problem, const DeviceInfo& device) {
  RankedKnobs ranked;
  for (const std::int64_t consumers : {2, 3, 1}) {
    for (const std::int64_t keys : {128, 64, 80, 96, 160, 176, 192}) {
      for (const std::int64_t cluster : {1, 2}) {
        const WgmmaShape shape{consumers, keys, cluster, round_up(problem.head_size, 64)};
        for (const std::int64_t splits : split_counts) {
          const auto tiling = cut_tiles(problem, device, shape.rows() * cluster, keys, splits);
          if (tiling) rank_wgmma(problem, device, shape, *tiling, ranked);
        }
      }
    }
  }
  return cheapest(ranked);
}

std::vector<KnobValues> suggest_attention_mma(const AttentionProblem& problem, const DeviceInfo& device) {
  RankedKnobs ranked;
  for (const std::int64_t warps : {4, 8, 2, 1}) {
    for (const std::int64_t strips : {1, 2}) {
      for (const std::int64_t keys : {64, 128, 32}) {
        const MmaShape shape{warps, strips, keys, round_up(problem.head_size, 32)};
        for (const std::int64_t splits : split_counts) {
          const auto tiling = cut_tiles(problem, device, shape.rows(), keys, splits);
          if (tiling) rank_mma(problem, device, shape, *tiling, ranked);
        }
      }
    }
  }
  return cheapest(ranked);
}

}  // namespace kf
