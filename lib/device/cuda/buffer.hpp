#pragma once

#include <memory>

#include "device/cuda/queue.hpp"
#include "kf/device.hpp"

namespace kf::cuda {

std::unique_ptr<Buffer> allocate_buffer(Queue& queue, CUdevice device, std::int64_t bytes,
                                        Placement placement);
/// `buffer` must come from allocate_buffer.
CUdeviceptr address_of(const Buffer& buffer);

}  // namespace kf::cuda
