#include "device/sycl/backend.hpp"

#include "base/environment.hpp"
#include "device/opencl/backend.hpp"
#include "device/opencl/device.hpp"
#include "device/sycl/compiler.hpp"
#include "device/sycl/drivers.hpp"

namespace kf::sycl {
namespace {

class SyclBackend final : public Backend {
 public:
  std::string_view name() const override { return "sycl"; }
  Language language() const override { return Language::sycl; }

  BackendPaths paths() const override {
    BackendPaths paths = opencl_->paths();
    if (const auto installation = Installation::find()) {
      // Not the root itself, which may be a home folder.
      for (const char* part : {"bin", "include", "lib", "opt", "etc/OpenCL", "x86_64-conda-linux-gnu"})
        paths.readable.push_back(installation->root / part);
    }
    return paths;
  }

  std::vector<std::string> environment() const override;

  std::vector<DeviceInfo> devices() override {
    const std::string compiler = Installation::require().version();
    std::vector<DeviceInfo> found;
    for (const opencl::FoundDevice& device : drivers().devices()) {
      found.push_back(device.info);
      found.back().compiler = compiler;
    }
    return found;
  }

  std::unique_ptr<Compiler> make_compiler(const std::string& scratch) override {
    return sycl::make_compiler(drivers(), scratch);
  }
  std::string_view support_source() const override { return opencl_->support_source(); }

  std::unique_ptr<Device> open(const std::string& device_id, std::string_view support_binary) override {
    return opencl::open_device(drivers().api(), drivers().find(device_id), support_binary);
  }

  /// Oclgrind cannot read SPIR-V, and DPC++'s sanitizers live in the run time that kf goes without.
  std::vector<Sanitizer> sanitizers(bool /*sample_blocks*/) const override { return {}; }
  SanitizerReport read_sanitizer_output(std::string_view /*output*/) const override { return {}; }

 private:
  const Drivers& drivers() {
    if (!drivers_) drivers_ = std::make_unique<Drivers>(Installation::require());
    return *drivers_;
  }

  std::unique_ptr<Backend> opencl_ = opencl::make_backend();
  std::unique_ptr<Drivers> drivers_;
};

std::vector<std::string> SyclBackend::environment() const {
  const std::optional<Installation> installation = Installation::find();
  if (!installation) {
    // For the worker to say what is wrong with it.
    const std::optional<std::string> chosen = environment_value("KF_DPCPP");
    return chosen ? std::vector{"KF_DPCPP=" + *chosen} : std::vector<std::string>{};
  }
  std::vector<std::string> entries{"KF_DPCPP=" + installation->root.string()};
  if (const auto library = installation->newer_cxx_library())
    entries.push_back("LD_PRELOAD=" + library->string());
  return entries;
}

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<SyclBackend>();
}

}  // namespace kf::sycl
