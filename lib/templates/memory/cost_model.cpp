#include "templates/memory/cost_model.hpp"

#include <algorithm>
#include <cmath>

namespace kf {

double predict_memory_us(const MemoryWork& work, const DeviceInfo& device) {
  // Round figures for a recent data-centre GPU; only their proportions matter.
  constexpr double launch_us = 2.0;
  constexpr double round_trip_us = 0.8;
  constexpr double lone_instruction_us = 0.002;
  constexpr double instructions_per_sm_us = 128 * 1600.0;
  constexpr double bytes_per_sm_us = 25000;
  constexpr double burst_overhead_bytes = 16;

  const double sms = std::max(device.sm_count, 1);
  const double peak = device.peak_bytes_per_us > 0 ? device.peak_bytes_per_us : sms * bytes_per_sm_us;
  const double busy_sms = std::min(sms, work.blocks);
  const int blocks_per_sm =
      std::clamp(std::min(65536 / (work.registers * work.block_threads), 2048 / work.block_threads), 1, 32);

  // One SM can draw about twice its share of the bus.
  const double bandwidth = peak * std::min(1.0, 2 * busy_sms / sms);
  const double transfer_us = work.bytes * (1 + (burst_overhead_bytes / work.contiguous_bytes)) / bandwidth;
  const double block_us = (work.round_trips * round_trip_us) + (work.instructions * lone_instruction_us);
  const double waiting_us = std::ceil(work.blocks / (sms * blocks_per_sm)) * block_us;
  const double issue_us =
      std::ceil(work.blocks / sms) * work.block_threads * work.instructions / instructions_per_sm_us;
  // The three overlap, but less well the closer they are.
  return (work.launches * launch_us) +
         std::cbrt(std::pow(transfer_us, 3) + std::pow(waiting_us, 3) + std::pow(issue_us, 3));
}

}  // namespace kf
