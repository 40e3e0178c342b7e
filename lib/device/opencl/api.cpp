#include "device/opencl/api.hpp"

#include <fmt/format.h>

#include "kf/device.hpp"

namespace kf::opencl {
namespace {

std::string_view meaning(cl_int status) {
  switch (status) {
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
      return "the block is too large for this kernel, or is not the size that it requires";
    case CL_INVALID_ARG_SIZE:
      return "its size differs from the kernel's parameter";
    case CL_INVALID_ARG_VALUE:
    case CL_INVALID_MEM_OBJECT:
    case CL_INVALID_KERNEL_ARGS:
      return "an argument does not fit the kernel's parameter";
    case CL_INVALID_BUFFER_SIZE:
      return "the device allows no buffer of that size";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
      return "out of memory";
    case CL_OUT_OF_RESOURCES:
      return "out of resources, which is also how drivers report an illegal memory access";
    default:
      return "the driver refused";
  }
}

DeviceError::Kind severity(cl_int status) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    return DeviceError::Kind::out_of_memory;
  }
  // After a fault, drivers invalidate the queue or return a code of their own, below the standard's range.
  const bool is_fault = status == CL_OUT_OF_RESOURCES || status == CL_INVALID_COMMAND_QUEUE ||
                        status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || status < -1000;
  return is_fault ? DeviceError::Kind::fault : DeviceError::Kind::refused;
}

}  // namespace

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  throw DeviceError(severity(status),
                    fmt::format("cannot {}: {} (OpenCL error {})", action, meaning(status), status));
}

}  // namespace kf::opencl
