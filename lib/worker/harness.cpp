#include "worker/harness.hpp"

#include <algorithm>
#include <cstring>

#include "device/arguments.hpp"
#include "task/resources.hpp"
#include "worker/resources.hpp"

namespace kf {
namespace {

constexpr std::int64_t block_threads = 128;
constexpr std::int64_t blocks_per_multiprocessor = 12;
/// How many elements, or parts, a thread takes before another thread is worth having.
constexpr std::int64_t items_per_thread = 32;

std::int64_t blocks_for(std::int64_t items) {
  return 1 + (items / (block_threads * items_per_thread));
}

kf_totals run_on_host(const kf_job& job, Buffer& data, Buffer* expected, Buffer* initial) {
  const auto map = [](Buffer* buffer) { return buffer != nullptr ? buffer->map() : nullptr; };
  kf_totals totals{};
  kf_walk(&job, data.map().get(), map(expected).get(), map(initial).get(), 0, 1, &totals);
  return totals;
}

}  // namespace

Harness::Harness(Device& device, std::string_view binary) : device_(device) {
  if (binary.empty()) return;
  module_ = device.load(binary);
  const std::int64_t most_threads = device.info().sm_count * blocks_per_multiprocessor * block_threads;
  parts_ = device.allocate(most_threads * static_cast<std::int64_t>(sizeof(kf_totals)), Placement::guard_end);
}

kf_totals Harness::run(const kf_job& job, Buffer& data, Buffer* expected, Buffer* initial) {
  return module_ ? run_on_device(job, data, expected, initial) : run_on_host(job, data, expected, initial);
}

kf_totals Harness::run_on_device(const kf_job& job, Buffer& data, Buffer* expected, Buffer* initial) {
  std::int64_t blocks = std::min(blocks_for(job.count), device_.info().sm_count * blocks_per_multiprocessor);
  module_->launch({"kf_walk_kernel",
                   {value_argument(job), buffer_argument(&data), buffer_argument(expected),
                    buffer_argument(initial), buffer_argument(parts_.get())},
                   {blocks, 1, 1},
                   {block_threads, 1, 1}});
  kf_totals totals{};
  if (job.action == KF_FILL || job.action == KF_PERTURB) return totals;
  while (blocks > 1) {
    const std::int64_t count = blocks * block_threads;
    blocks = blocks_for(count);
    module_->launch({"kf_merge_kernel",
                     {buffer_argument(parts_.get()), value_argument(count)},
                     {blocks, 1, 1},
                     {block_threads, 1, 1}});
  }
  std::array<kf_totals, block_threads> parts{};
  std::memcpy(parts.data(), parts_->read(0, sizeof parts).data(), sizeof parts);
  for (const kf_totals& part : parts) kf_merge(&totals, &part);
  return totals;
}

std::string harness_source() {
  return std::string(task_resource("kernels/number_formats.h")) +
         std::string(worker_resource("kernels/harness.h"));
}

}  // namespace kf
