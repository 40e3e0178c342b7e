#include "device/cuda/queue.hpp"

#include <atomic>

namespace kf::cuda {

Queue::Queue(const Driver& driver)
    : driver_(driver), stream_(nullptr, driver.cuStreamDestroy), gate_(nullptr, driver.cuMemFreeHost) {
  CUstream stream = nullptr;
  driver.check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
  stream_.reset(stream);
  void* gate = nullptr;
  driver.check(driver.cuMemHostAlloc(&gate, sizeof holds_, CU_MEMHOSTALLOC_DEVICEMAP), "pin host memory");
  gate_.reset(gate);
  release();
}

void Queue::hold() {
  queued_while_held_ = 0;
  // A driver without stream memory operations refuses this; times then include launch gaps.
  driver_.cuStreamWaitValue32(stream(), reinterpret_cast<CUdeviceptr>(gate_.get()), ++holds_,
                              CU_STREAM_WAIT_VALUE_GEQ);
}

void Queue::release() {
  std::atomic_ref(*static_cast<std::uint32_t*>(gate_.get())).store(holds_);
}

void Queue::make_room() {
  // A stream holds about 1,000 launches, and fewer with large arguments or under CUPTI.
  constexpr int safe_depth = 64;
  if (++queued_while_held_ >= safe_depth) release();
}

void Queue::synchronize() {
  release();
  driver_.check(driver_.cuStreamSynchronize(stream()), "finish the queued work");
}

std::string Queue::read(CUdeviceptr address, std::size_t bytes) {
  release();
  std::string content(bytes, '\0');
  if (bytes > 0)
    driver_.check(driver_.cuMemcpyDtoHAsync(content.data(), address, bytes, stream()), "read a buffer");
  synchronize();
  return content;
}

void Queue::write(CUdeviceptr address, std::string_view bytes) {
  release();
  if (bytes.empty()) return;
  driver_.check(driver_.cuMemcpyHtoDAsync(address, bytes.data(), bytes.size(), stream()), "write a buffer");
  synchronize();
}

}  // namespace kf::cuda
