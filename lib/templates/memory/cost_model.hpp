#pragma once

#include <map>

#include "kf/kernel_template.hpp"

namespace kf {

/// What one configuration of a memory-bound kernel asks of the device.
struct MemoryWork {
  double bytes = 0;             ///< To and from device memory.
  double contiguous_bytes = 0;  ///< That neighbouring threads touch at once.
  double blocks = 0;
  int block_threads = 0;
  int cluster_blocks = 1;
  int registers = 0;        ///< For each thread.
  double instructions = 0;  ///< For each thread, even an idle one.
  double round_trips = 0;   ///< To memory, one after another, in each block.
  int launches = 1;
  bool only_reads = false;  ///< But for a result that is far smaller.
};

/// Good enough to order configurations, not to report.
double predict_memory_us(const MemoryWork& work, const DeviceInfo& device);

/// The configurations of one kernel file, by predicted time.
struct MemoryRanking {
  std::string name;
  std::string kernel;
  std::multimap<double, KnobValues> by_time_us;

  double best_us() const { return by_time_us.begin()->first; }
};

}  // namespace kf
