#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <deque>

#include "support/open_device.hpp"
#include "worker/runner.hpp"

namespace kf {
namespace {

/// One stretch of a scripted device's life: the conditions that it shows, and what is timed until the next
/// look.
struct Spell {
  Conditions conditions;
  double time_us = 10;
};
constexpr Spell calm{{2000, false}, 10};

/// A real device whose clock and conditions follow a script, and are calm after it.
class ScriptedDevice final : public Device {
 public:
  ScriptedDevice(std::unique_ptr<Device> real, std::deque<Spell> script)
      : real_(std::move(real)), script_(std::move(script)) {}

  const DeviceInfo& info() const override { return real_->info(); }
  std::unique_ptr<Buffer> allocate(std::int64_t bytes, Placement placement) override {
    return real_->allocate(bytes, placement);
  }
  std::unique_ptr<Module> load(std::string_view binary) override { return real_->load(binary); }
  std::string encode_tensor_map(const Buffer& buffer, const TensorMapLayout& layout) override {
    return real_->encode_tensor_map(buffer, layout);
  }
  void synchronize() override { real_->synchronize(); }
  void begin_interval() override { intervals_.push_back(upcoming().time_us); }
  void end_interval() override {}
  std::vector<double> take_intervals() override { return std::exchange(intervals_, {}); }
  std::string timer_name() override { return "script"; }
  void flush_cache() override {}
  void poison_shared(std::uint8_t /*byte*/) override {}
  void disturb(std::uint64_t /*seed*/) override {}

  std::optional<Conditions> observe() override {
    const Conditions seen = upcoming().conditions;
    if (!script_.empty()) script_.pop_front();
    return seen;
  }

 private:
  Spell upcoming() const { return script_.empty() ? calm : script_.front(); }

  std::unique_ptr<Device> real_;
  std::deque<Spell> script_;
  std::vector<double> intervals_;
};

RunReply time_under(const std::deque<Spell>& script, double to_beat_us = 0) {
  test::OpenDevice opened(Language::opencl);
  const test::TempFolder blobs;
  blobs.write("binary", opened.compile("__kernel void one(__global float* y) { y[0] = 1; }").binary);
  auto bench = std::make_unique<Bench>(std::make_unique<ScriptedDevice>(opened.open(), script), "",
                                       blobs.path(), [](std::string_view, double) {});
  bench->best_clock_mhz = calm.conditions.clock_mhz;

  const PlannedLaunch launch{.kernel = "one",
                             .arguments = {{.kind = PlannedArgument::Kind::buffer, .name = "y"}},
                             .grids = {{1, 1, 1}}};
  const Program program{"binary", {{"one", "one"}}, {}, {.launches = {launch}}};
  const RunJob job{.data = {.buffers = {{"y", DataType::f32, Access::out, {1}}}},
                   .expectation = {.reference = program},
                   .candidate = program,
                   .timing = TimingRequest{.min_rounds = 8, .max_rounds = 8, .to_beat_us = to_beat_us}};
  std::vector<std::string> files;
  return Runner(std::move(bench)).run(job, blobs.path(), files);
}

TEST_CASE("no sample is kept from a shared or throttled device, or from a timer that reads zero") {
  const Spell shared{{2000, true}, 99};
  const Spell throttled{{1000, false}, 99};
  const Spell stopped_clock{calm.conditions, 0};
  for (const Spell& trouble : {shared, throttled, stopped_clock}) {
    const RunReply reply = time_under({calm, trouble});
    CHECK(reply.candidate_us == std::vector<double>(8, calm.time_us));
    CHECK(reply.discarded == 1);
  }
}

TEST_CASE("a device that stays busy gives no time at all") {
  const RunReply reply = time_under(std::deque<Spell>(100, {{2000, true}, 1}));
  CHECK(reply.status == RunReply::Status::disturbed);
  CHECK(reply.candidate_us.empty());
  CHECK_THAT(reply.reason, Catch::Matchers::ContainsSubstring("another process"));
}

TEST_CASE("a clear loser stops being timed, and a close one does not") {
  CHECK(time_under({}, 2).candidate_us.size() == 1);
  CHECK(time_under({}, 9).candidate_us.size() == 8);
}

}  // namespace
}  // namespace kf
