#include "templates/memory/cost_model.hpp"

#include <algorithm>
#include <cmath>

namespace kf {
namespace {

// Round figures for a recent data-centre GPU; only their proportions matter.
constexpr double memory_launch_us = 2.0;
constexpr double round_trip_us = 0.8;
constexpr double lone_instruction_us = 0.003;
constexpr double instructions_per_sm_us = 128 * 1600.0;
constexpr double bytes_per_sm_us = 25000;
constexpr double burst_overhead_bytes = 16;

/// The time of `blocks` that all run at once.
double memory_wave_us(const MemoryWork& work, double blocks, double sms, double peak_bytes_per_us) {
  if (blocks == 0) return 0;
  // One SM can draw about twice its share of the bus.
  const double bandwidth = peak_bytes_per_us * std::min(1.0, 2 * blocks / sms);
  // Reads bear short runs better than writes do.
  const double shortness = burst_overhead_bytes / work.contiguous_bytes;
  const double waste = work.only_reads ? 2 * shortness * shortness : shortness;
  const double bytes = work.bytes * blocks / work.blocks * (1 + waste);
  const double transfer_us = bytes / bandwidth;
  const double waiting_us = (work.round_trips * round_trip_us) + (work.instructions * lone_instruction_us);
  const double issue_us =
      std::ceil(blocks / sms) * work.block_threads * work.instructions / instructions_per_sm_us;
  // The three overlap, but less well the closer they are.
  const double overlapped_us =
      std::pow(std::pow(transfer_us, 4) + std::pow(waiting_us, 4) + std::pow(issue_us, 4), 0.25);
  if (work.only_reads) return overlapped_us;
  // Blocks that live long drift apart, and memory serves scattered writes a little less well.
  return overlapped_us * (1 + (0.015 * std::log2(1 + std::min(transfer_us / 4, 7.0))));
}

}  // namespace

double predict_memory_us(const MemoryWork& work, const DeviceInfo& device) {
  const double sms = std::max(device.sm_count, 1);
  const double peak = device.peak_bytes_per_us > 0 ? device.peak_bytes_per_us : sms * bytes_per_sm_us;
  const int blocks_per_sm = std::clamp(std::min(65536 / work.registers, 2048) / work.block_threads, 1, 32);
  // A cluster must fit in one group of about 16 SMs, which leaves some room unused.
  const double usable = work.cluster_blocks > 8 ? 0.6 : (work.cluster_blocks > 2 ? 0.85 : 1.0);
  const double room = std::floor(sms * blocks_per_sm * usable);
  const double full_waves_us = std::floor(work.blocks / room) * memory_wave_us(work, room, sms, peak);
  const double last_wave_us = memory_wave_us(work, std::fmod(work.blocks, room), sms, peak);
  // A block alone on its SM has no other to load while it computes or waits at a barrier.
  return (work.launches * memory_launch_us) + ((full_waves_us + last_wave_us) * (1 + (0.06 / blocks_per_sm)));
}

}  // namespace kf
