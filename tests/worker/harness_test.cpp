#include "worker/harness.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/open_device.hpp"
#include "worker/distributions.hpp"

namespace kf {
namespace {

TEST_CASE("every narrow float survives a round trip, and ties round to even") {
  for (const int type : {KF_F16, KF_BF16, KF_E4M3, KF_E5M2}) {
    int changed = 0;
    for (kf_u64 bits = 0; bits < (1UL << (8 * kf_type_bytes(type))); ++bits) {
      const double value = kf_decode(type, bits);
      if (!std::isnan(value) && kf_encode(type, value) != bits) ++changed;
    }
    CHECK(changed == 0);
  }
  CHECK(kf_decode(KF_F16, 0x7bff) == 65504);
  CHECK(kf_decode(KF_E4M3, 0x7e) == 448);
  CHECK(kf_encode(KF_F16, 1 + 0x1p-11) == 0x3c00);
  CHECK(kf_encode(KF_F16, 1 + 0x3p-11) == 0x3c02);
  CHECK(kf_encode(KF_F16, 65520) == 0x7c00);
}

TEST_CASE("every distribution stays inside a declared range") {
  const DataType type = GENERATE(DataType::f32, DataType::bf16, DataType::i8, DataType::u64);
  for (int distribution = KF_SIGNED; distribution <= KF_WHOLE; ++distribution) {
    const kf_job job = fill_job({.buffers = {{"x", type, Access::in, {4000}, ValueRange{2.1, 50.3}}},
                                 .distribution = static_cast<Distribution>(distribution)},
                                0);
    double low = 1e9;
    double high = -1e9;
    for (kf_i64 index = 0; index < job.count; ++index) {
      const double value = kf_decode(static_cast<int>(type), kf_draw(&job, index));
      low = std::min(low, value);
      high = std::max(high, value);
    }
    CHECK(low >= 2.1);
    CHECK(high <= 50.3);
    if (distribution == KF_HUGE) CHECK(high - low >= 47);
  }
}

void check_harness(Device& device, Harness& harness) {
  constexpr std::int64_t count = 300007;
  const auto data = device.allocate(4 * count, Placement::guard_end);
  const auto expected = device.allocate(4 * count, Placement::guard_end);
  harness.run(fill_job({.buffers = {{"x", DataType::f32, Access::in, {count}}}, .seed = 5}, 0), *data);
  expected->copy_from(*data);
  const kf_totals summary = harness.run({.action = KF_SUMMARIZE, .type = KF_F32, .count = count}, *data);
  CHECK(summary.counted == count);
  CHECK(std::abs((summary.sum_magnitude / count) - 0.81) < 0.02);

  const kf_job checksum{.action = KF_CHECKSUM, .type = KF_F32, .count = count};
  const kf_u64 before = harness.run(checksum, *data).checksum;
  for (const std::int64_t index : {count - 1, std::int64_t{77777}}) data->fill(4 * index, 4, 0xff);
  CHECK(harness.run(checksum, *data).checksum != before);
  const kf_totals compared = harness.run(
      {.action = KF_COMPARE, .type = KF_F32, .count = count, .rtol = 1, .atol = 1}, *data, expected.get());
  CHECK(compared.failing.count == 2);
  CHECK(compared.failing.first == 77777);
  CHECK(compared.ulps[0] == count - 2);
}

TEST_CASE("the harness finds the same on the host and on a device") {
  const Language language = GENERATE(Language::opencl, Language::cuda);
  test::OpenDevice opened(language);
  const std::unique_ptr<Device> device = opened.open();
  const BuildOutput built = opened.compile(harness_source());
  INFO(built.log);
  REQUIRE(built.ok);
  Harness on_device(*device, built.binary);
  check_harness(*device, on_device);
  if (language == Language::cuda) return;
  Harness on_host(*device, "");
  check_harness(*device, on_host);
}

}  // namespace
}  // namespace kf
