#ifndef KF_HAS_CUDA
#include "base/error.hpp"
#include "runtime/host_device.hpp"

namespace kf {

std::unique_ptr<HostDevice> find_cuda_context(void* /*stream*/) {
  fail_missing("this kf was built without the CUDA Toolkit; install that, and build kf again");
}

std::unique_ptr<HostDevice> retain_cuda_context(const std::string& /*uuid*/) {
  return find_cuda_context(nullptr);
}

}  // namespace kf
#endif
