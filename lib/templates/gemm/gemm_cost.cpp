#include "templates/gemm/gemm_cost.hpp"

#include <algorithm>
#include <cmath>

namespace kf {
namespace {

// Only ratios matter, so one clock and one cache serve for every device. These are an H100's.
constexpr double gemm_cycles_per_us = 1700;
constexpr double l2_bytes_per_sm_cycle = 36;
constexpr double second_launch_us = 2.5;

double memory_us(const GemmProblem& problem, double bytes) {
  const double peak = problem.device.peak_bytes_per_us > 0 ? problem.device.peak_bytes_per_us : 1e6;
  return bytes / (0.9 * peak);
}

double packing_us(const GemmProblem& problem) {
  const auto pack = [&](std::int64_t lines) {
    return second_launch_us +
           memory_us(problem, 2.0 * problem.matrices * lines * problem.k * problem.element_bytes);
  };
  return (problem.packs_a() ? pack(problem.m) : 0) + (problem.packs_b() ? pack(problem.n) : 0);
}

/// Units that work at once take about as long as the slowest, and a little longer the closer the others come.
double overlapped(std::initializer_list<double> times) {
  constexpr double sharpness = 5;
  double sum = 0;
  for (const double time : times) sum += std::pow(time, sharpness);
  return std::pow(sum, 1 / sharpness);
}

}  // namespace

std::int64_t GemmTiling::jobs(const GemmProblem& problem) const {
  return problem.matrices * gemm_cdiv(problem.m, tile_m * cluster_m) * cluster_m *
         gemm_cdiv(problem.n, tile_n * cluster_n) * cluster_n * split * parts;
}

std::int64_t GemmTiling::steps(const GemmProblem& problem) const {
  return gemm_cdiv(problem.k, tile_k * split * parts);
}

std::int64_t GemmTiling::waves(const GemmProblem& problem) const {
  const std::int64_t cluster = cluster_m * cluster_n * split;
  const std::int64_t sm_count = std::max(problem.device.sm_count, 1);
  // A cluster lies within one group of about 16 multiprocessors, and the groups differ in size.
  const std::int64_t usable = cluster <= 2 ? sm_count : std::max<std::int64_t>(sm_count - 12, 1);
  return gemm_cdiv(jobs(problem), usable);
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
  const double line_bytes = real(steps(problem) * tile_k * problem.element_bytes);
  const double a_bytes = line_bytes * std::min(tile_m, problem.m);
  const double b_bytes = line_bytes * std::min(tile_n, problem.n);
  const double results = real(problem.matrices) * problem.m * problem.n;
  const double operands = real(problem.matrices) * (problem.m + problem.n) * problem.k;
  const double rounds = real(waves(problem));

  const double multiply_cycles = rounds * steps(problem) * step_cycles;
  const double load_cycles = rounds * (a_bytes + b_bytes) / load_bytes_per_cycle;
  const double l2_cycles = jobs(problem) * (a_bytes / cluster_n + b_bytes / cluster_m) /
                           (l2_bytes_per_sm_cycle * std::max(problem.device.sm_count, 1));
  const double memory_cycles =
      memory_us(problem, (operands + results) * problem.element_bytes) * gemm_cycles_per_us;
  const double cycles =
      overlapped({multiply_cycles, load_cycles, l2_cycles, memory_cycles}) + rounds * job_cycles;

  const double summing_us = parts > 1 ? second_launch_us + memory_us(problem, 8 * results * parts) : 0;
  return start_us + cycles / gemm_cycles_per_us + summing_us + (packs ? packing_us(problem) : 0);
}

}  // namespace kf
