#pragma once

#include <memory>

#include "device/opencl/queue.hpp"
#include "kf/device.hpp"

namespace kf::opencl {

/// On a CPU, guarded buffers lie between unmapped pages. Other devices get bands alone.
std::unique_ptr<Buffer> allocate_buffer(Queue& queue, std::int64_t bytes, Placement placement);
/// `buffer` must come from allocate_buffer.
cl_mem handle_of(const Buffer& buffer);

}  // namespace kf::opencl
