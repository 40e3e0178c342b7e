#pragma once

#include <catch2/catch_test_macros.hpp>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "device/backends.hpp"
#include "support/temp_folder.hpp"

namespace kf::test {

/// A back end's first device, opened in the test's own process. Skips the test if CUDA or SYCL has none.
class OpenDevice {
 public:
  explicit OpenDevice(Language language) {
    try {
      backend_ = make_backend(language);
      info_ = backend_->devices().front();
    } catch (const Error& absent) {
      if (language == Language::opencl) throw;
      SKIP(absent.what());
    }
    compiler_ = backend_->make_compiler(scratch_.path());
    support_ =
        compiler_->compile({.source = std::string(backend_->support_source()), .device = info_}).binary;
  }

  BuildOutput compile(const std::string& source, const std::vector<std::string>& kernels = {}) {
    const char* compiler = info_.language == Language::sycl ? "dpcpp" : "auto";
    return compiler_->compile({.source = source, .kernels = kernels, .compiler = compiler, .device = info_});
  }
  std::unique_ptr<Device> open() { return backend_->open(info_.id, support_); }

 private:
  TempFolder scratch_;
  std::unique_ptr<Backend> backend_;
  DeviceInfo info_;
  std::unique_ptr<Compiler> compiler_;
  std::string support_;
};

/// A driver may need a library from the start of its process. If this one lacks that, runs the test again in
/// a process that has it, and returns true.
inline bool rerun_in_workers_environment(Language language, const std::string& test_name) {
  std::vector<std::string> environment;
  for (const auto& backend : builtin_backends()) {
    if (backend->language() == language) environment = backend->environment();
  }
  if (environment.empty() || environment_value("KF_TEST_IS_RERUN")) return false;
  environment.emplace_back("KF_TEST_IS_RERUN=1");
  std::ranges::move(worker_environment(), std::back_inserter(environment));
  Process again({{fs::read_symlink("/proc/self/exe"), test_name}, environment, temporary_folder()});
  again.wait(Clock::time_point::max());
  const std::optional<int> status = again.finish();
  INFO(again.take_output());
  CHECK(status == 0);
  return true;
}

}  // namespace kf::test
