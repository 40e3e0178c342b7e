#include "device/backends.hpp"

#include "base/error.hpp"
#include "device/cuda/backend.hpp"
#include "device/opencl/backend.hpp"
#include "device/sycl/backend.hpp"

namespace kf {

std::vector<std::unique_ptr<Backend>> builtin_backends() {
  std::vector<std::unique_ptr<Backend>> backends;
#ifdef KF_HAS_CUDA
  backends.push_back(cuda::make_backend());
#endif
  backends.push_back(opencl::make_backend());
#ifndef KF_WITHOUT_SYCL
  backends.push_back(sycl::make_backend());
#endif
  return backends;
}

std::unique_ptr<Backend> make_backend(Language language) {
  for (auto& backend : builtin_backends()) {
    if (backend->language() == language) return std::move(backend);
  }
  if (language == Language::sycl)
    fail_missing("kf was built without SYCL; build it again with -DKF_WITH_SYCL=ON");
  fail_missing("kf was built without the CUDA Toolkit; install CUDA 12 or later and build kf again");
}

}  // namespace kf
