#include "templates/gemm/gemm_cost.hpp"

#include <algorithm>
#include <cmath>

#include "base/rounding.hpp"

namespace kf {
namespace {

// Only ratios matter, so one clock and one cache serve for every device. The model's constants are a
// least-squares fit to sweeps on an H100 and an H200.
constexpr double gemm_cycles_per_us = 1750;

/// A further launch costs less where it can overlap the one before it.
double further_launch_us(const GemmProblem& problem) {
  return problem.device.arch >= 90 ? 0.85 : 2.4;
}

/// How much longer an operand takes to load, given that rows of `length` elements straddle lines or sectors.
double straddling_factor(const GemmProblem& problem, std::int64_t length) {
  const std::int64_t bytes = length * problem.element_bytes;
  if (bytes % 128 == 0) return 1;
  return bytes % 32 == 0 ? 1.5 : 2.7;
}

double memory_us(const GemmProblem& problem, double bytes) {
  const double peak = problem.device.peak_bytes_per_us > 0 ? problem.device.peak_bytes_per_us : 1e6;
  return bytes / (0.95 * peak);
}

double packing_us(const GemmProblem& problem) {
  const auto pack = [&](std::int64_t lines) {
    return further_launch_us(problem) +
           memory_us(problem, 2.0 * problem.matrices * lines * problem.k * problem.element_bytes);
  };
  return (problem.packs_a() ? pack(problem.m) : 0) + (problem.packs_b() ? pack(problem.n) : 0);
}

/// Units that work at once take about as long as the slowest, and a little longer the closer the others come.
double overlapped(std::initializer_list<double> times) {
  constexpr double sharpness = 4;
  double sum = 0;
  for (const double time : times) sum += std::pow(time, sharpness);
  return std::pow(sum, 1 / sharpness);
}

}  // namespace

std::int64_t GemmTiling::jobs(const GemmProblem& problem) const {
  return problem.matrices * divide_up(problem.m, tile_m * cluster_m) * cluster_m *
         divide_up(problem.n, tile_n * cluster_n) * cluster_n * split * parts;
}

std::int64_t GemmTiling::steps(const GemmProblem& problem) const {
  return divide_up(problem.k, tile_k * split * parts);
}

std::int64_t GemmTiling::waves(const GemmProblem& problem) const {
  const std::int64_t cluster = cluster_m * cluster_n * split;
  const std::int64_t sm_count = std::max(problem.device.sm_count, 1);
  // A cluster lies within one group of about 16 multiprocessors, and the groups differ in size.
  const std::int64_t usable =
      cluster <= 2 ? sm_count : std::max<std::int64_t>((sm_count - 12) / cluster, 1) * cluster;
  return divide_up(jobs(problem), usable);
}

bool GemmTiling::suits(const GemmProblem& problem) const {
  const auto is_padding = [](std::int64_t tile, std::int64_t cluster, std::int64_t extent) {
    return tile * cluster >= 2 * extent && (tile > 64 || cluster > 1);
  };
  if (is_padding(tile_m, cluster_m, problem.m) || is_padding(tile_n, cluster_n, problem.n)) return false;
  if (split * parts == 1) return true;
  const bool sums_fit = parts == 1 || problem.matrices * parts * problem.m * problem.n <= 1 << 25;
  return sums_fit && split * parts * tile_k <= problem.k && waves(problem) <= 4;
}

double GemmTiling::time_us(const GemmProblem& problem) const {
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  const double rounds = real(waves(problem));
  const double terms = real(std::min(steps(problem) * tile_k, problem.k));
  const double results = real(problem.matrices) * problem.m * problem.n;
  const double line_bytes = real(problem.matrices) * problem.k * problem.element_bytes;

  const auto rows_loaded = [&](std::int64_t tile, std::int64_t extent, bool k_major, bool is_packed) {
    const double factor = packs && is_packed ? 1 : straddling_factor(problem, k_major ? problem.k : extent);
    return factor * std::min(tile, extent);
  };
  const double rows = (rows_loaded(tile_m, problem.m, problem.a_k_major, problem.packs_a()) / cluster_n) +
                      (rows_loaded(tile_n, problem.n, problem.b_k_major, problem.packs_b()) / cluster_m);
  const double load_cycles = rounds * rows * terms * problem.element_bytes / load_bytes_per_cycle;

  // Neighbouring blocks that read the same lines share L2's answers, with or without multicast. The blocks of
  // a cluster that splits K have no lines in common.
  const double l2_lines =
      real(problem.m * divide_up(problem.n, tile_n)) + (problem.n * divide_up(problem.m, tile_m));
  const double l2_cycles =
      l2_lines * line_bytes / (split > 1 ? 45 : 70) / std::max(problem.device.sm_count, 1);

  // A single wave's results stay in L2.
  const double memory_bytes =
      ((problem.m + problem.n) * line_bytes) + (rounds > 1 ? results * problem.element_bytes : 0);
  const double cycles =
      overlapped({rounds * terms / tile_k * step_cycles, rounds * steps(problem) * step_wait_cycles,
                  load_cycles, l2_cycles, memory_us(problem, memory_bytes) * gemm_cycles_per_us});

  const double summing_us =
      parts > 1 ? further_launch_us(problem) + memory_us(problem, 6 * results * parts) : 0;
  return ((cycles + ((rounds - 1) * job_cycles) + once_cycles) / gemm_cycles_per_us) + summing_us +
         (packs ? packing_us(problem) : 0);
}

}  // namespace kf
