#pragma once

#include <catch2/catch_test_macros.hpp>

#include "base/error.hpp"
#include "device/backends.hpp"
#include "support/temp_folder.hpp"

namespace kf::test {

/// A back end's first device, opened in the test's own process. Skips the test for CUDA without a GPU.
class OpenDevice {
 public:
  explicit OpenDevice(Language language) {
    try {
      backend_ = make_backend(language);
      info_ = backend_->devices().front();
    } catch (const Error& absent) {
      if (language != Language::cuda) throw;
      SKIP(absent.what());
    }
    compiler_ = backend_->make_compiler(scratch_.path());
    support_ = compile(std::string(backend_->support_source())).binary;
  }

  BuildOutput compile(const std::string& source, const std::vector<std::string>& kernels = {}) {
    return compiler_->compile({.source = source, .kernels = kernels, .device = info_});
  }
  std::unique_ptr<Device> open() { return backend_->open(info_.id, support_); }

 private:
  TempFolder scratch_;
  std::unique_ptr<Backend> backend_;
  DeviceInfo info_;
  std::unique_ptr<Compiler> compiler_;
  std::string support_;
};

}  // namespace kf::test
