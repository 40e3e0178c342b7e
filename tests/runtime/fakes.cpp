#include "runtime/fakes.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <new>

namespace {
thread_local std::size_t allocation_count = 0;
}

#ifdef KF_COUNTS_ALLOCATIONS
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocation_count;
  if (void* memory = std::malloc(bytes == 0 ? 1 : bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
#endif

namespace kf::test {
namespace {

class FakeModule final : public HostModule {
 public:
  explicit FakeModule(Rig& rig) : rig_(rig) {}
  void* function(const std::string& /*symbol*/, bool /*shared*/, bool /*clusters*/) override { return this; }
  Symbol constant(const std::string& /*symbol*/) override { return {this, 1024}; }
  int occupancy(void* /*function*/, std::int64_t threads, std::int64_t /*shared*/) const override {
    return threads > 64 ? 2 : 5;
  }
  void enqueue(Work& work, void* /*stream*/) const override { rig_.on_enqueue(work); }

 private:
  Rig& rig_;
};

class FakeHost final : public HostDevice {
 public:
  explicit FakeHost(Rig& rig) : rig_(rig) {}
  const DeviceInfo& info() const override { return info_; }
  bool owns(void* /*stream*/) const override { return true; }
  Location locate(void* buffer) const override { return {.start = reinterpret_cast<std::uintptr_t>(buffer)}; }
  std::unique_ptr<HostModule> load(const BuildOutput& /*build*/) override {
    return std::make_unique<FakeModule>(rig_);
  }

 private:
  Rig& rig_;
  DeviceInfo info_ = fake_hopper();
};

class FakeWorkshop final : public KernelWorkshop {
 public:
  explicit FakeWorkshop(Rig& rig) : rig_(rig) {}
  Archive& archive() override { return rig_.archive; }
  DeviceInfo choose_device(std::optional<Language> /*language*/) override { return fake_hopper(); }
  DeviceInfo identify(const DeviceInfo& device) override { return device; }
  Tuning tune(const Sizes& shape, const DeviceInfo& /*device*/, const std::stop_token& stop) override {
    return rig_.on_tune(shape, stop);
  }

  /// Its binaries lack every kernel that the prepared sizes skip.
  BuildOutput build(const Candidate& /*candidate*/, const Realization& realization,
                    const std::vector<std::string>& /*more_kernels*/, const DeviceInfo& /*device*/) override {
    ++rig_.builds;
    BuildOutput output;
    for (const PlannedLaunch& launch : realization.plan.launches)
      output.kernels.push_back(
          {launch.kernel, launch.kernel, std::vector<KernelParameter>(launch.arguments.size())});
    return output;
  }

 private:
  Rig& rig_;
};

}  // namespace

DeviceInfo fake_hopper() {
  return {.name = "Fake", .arch = 90, .sm_count = 132, .max_shared_bytes = 232448, .max_threads = 1024};
}

Rig::Rig(const std::string& source, const std::string& args, const std::string& more)
    : archive(folder.path() / "archive.db", warnings),
      task(parse_task(
          fmt::format(
              R"({{"name": "toy", "language": "cuda", "source": {}, "shapes": [{{"N": 256}}], "args": {} {}}})",
              dump(source), args, more),
          folder.path(), "task")) {}

std::unique_ptr<HostedKernel> Rig::open(KernelSettings settings) {
  auto kernel =
      std::make_unique<HostedKernel>(task, std::move(settings), std::make_unique<FakeWorkshop>(*this));
  kernel->adopt(std::make_unique<FakeHost>(*this));
  return kernel;
}

KnownWinner Rig::winner(std::int64_t size, const Json& knobs) const {
  return {{{"N", size}}, store_source(*task.kernel, task), knobs};
}

void Rig::store(const KnownWinner& found) {
  WinnerStore(archive, task).store(fake_hopper(), {found});
}

std::size_t allocations() {
  return allocation_count;
}

}  // namespace kf::test
