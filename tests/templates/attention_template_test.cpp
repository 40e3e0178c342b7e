#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "task/candidate.hpp"
#include "task/knobs.hpp"
#include "task/operations/operation.hpp"
#include "templates/families.hpp"

namespace kf {
namespace {

using Catch::Matchers::ContainsSubstring;

Sizes attention_sizes(int batch, int heads, int key_heads, int queries, int keys, int head_size) {
  return {{"B", batch}, {"H", heads}, {"HKV", key_heads}, {"NQ", queries}, {"NK", keys}, {"D", head_size}};
}

Task attention_task(const Sizes& sizes, bool causal) {
  const Json operation{{"name", "attention"}, {"causal", causal}};
  return parse_task(dump({{"name", "t"}, {"operation", operation}, {"shapes", Json::array({sizes})}}), "/",
                    "t");
}

/// An `arch` of 0 is OpenCL.
DeviceInfo attention_device(int arch) {
  const std::map<int, int> shared_kib{{0, 32}, {75, 64}, {80, 163}, {86, 99}, {90, 227}};
  DeviceInfo device{.language = arch == 0 ? Language::opencl : Language::cuda, .arch = arch, .sm_count = 132};
  device.max_shared_bytes = shared_kib.at(arch) * 1024;
  device.max_threads = 1024;
  device.cache_bytes = 50 << 20;
  device.peak_bytes_per_us = 3e6;
  return device;
}

std::vector<TemplateCandidate> attention_offer(const Task& task, const DeviceInfo& device) {
  return attention_templates().front()->generate(
      {task.operation_json, task.shapes[0], task.precision, device});
}

std::int64_t first_hopper_choice(const Sizes& sizes, bool causal, const std::string& knob) {
  const auto offered = attention_offer(attention_task(sizes, causal), attention_device(90));
  return std::get<std::int64_t>(offered.at(0).suggestions.at(0).at(knob));
}

}  // namespace

TEST_CASE("attention refuses what it does not define") {
  const auto define = [](const char* key, const Json& value) {
    return define_operation({{"name", "attention"}, {key, value}});
  };
  CHECK_THROWS_WITH(define("type", "f32"), ContainsSubstring("bf16, f16"));
  CHECK_THROWS_WITH(define("casual", true), ContainsSubstring("causal"));
  CHECK_THROWS_WITH(define("scale", 0), ContainsSubstring("above 0"));
  CHECK_THROWS_WITH(define("scale", "1"), ContainsSubstring("above 0"));
  CHECK_THROWS_WITH(attention_task(attention_sizes(1, 6, 4, 8, 8, 64), false), ContainsSubstring("H % HKV"));
  CHECK_THROWS_WITH(attention_task(attention_sizes(1, 2, 2, 9, 8, 64), true), ContainsSubstring("NQ <= NK"));
}

TEST_CASE("every attention suggestion can be launched") {
  const DeviceInfo device = attention_device(GENERATE(0, 75, 80, 86, 90));
  const Sizes sizes =
      GENERATE(attention_sizes(1, 1, 1, 1, 1, 64), attention_sizes(3, 6, 2, 31, 33, 128),
               attention_sizes(2, 16, 16, 8191, 8191, 128), attention_sizes(1, 32, 8, 1, 65537, 80),
               attention_sizes(2, 8, 1, 1031, 2053, 256), attention_sizes(1, 2, 2, 97, 97, 33));
  const Task task = attention_task(sizes, GENERATE(false, true));
  const Instance instance = instantiate(task, sizes);
  const auto candidates = attention_offer(task, device);
  REQUIRE_FALSE(candidates.empty());
  for (const TemplateCandidate& offered : candidates) {
    const Candidate candidate = Candidate::parse({offered.name, offered.source, device.language, {}}, task);
    CHECK(candidate.warnings().empty());
    REQUIRE_FALSE(offered.suggestions.empty());
    for (const KnobValues& knobs : offered.suggestions) {
      const Point point = find_point(candidate.knobs(), knobs).value();
      INFO(offered.name << ' ' << describe_sizes(task, sizes) << ' '
                        << describe_knobs(candidate.knobs(), point));
      REQUIRE(candidate.unmet_requirement(point, instance, device) == std::nullopt);
      CHECK_FALSE(candidate.realize(point, instance, device).plan.launches.empty());
    }
  }
}

TEST_CASE("attention splits the keys only where tiles would leave the device idle") {
  CHECK(first_hopper_choice(attention_sizes(1, 32, 8, 1, 32768, 128), true, "SPLITS") >= 8);
  CHECK(first_hopper_choice(attention_sizes(2, 32, 8, 3000, 3000, 128), true, "SPLITS") == 1);
}

TEST_CASE("attention folds causal tiles once the keys outgrow the cache") {
  CHECK(first_hopper_choice(attention_sizes(8, 40, 40, 3000, 3000, 128), true, "FOLD") == 1);
  CHECK(first_hopper_choice(attention_sizes(1, 40, 4, 3000, 3000, 128), true, "FOLD") == 0);
}

TEST_CASE("one compile of an attention kernel serves all sequence lengths") {
  const DeviceInfo device = attention_device(GENERATE(0, 80, 90));
  const Task task = attention_task(attention_sizes(2, 8, 2, 1024, 1024, 128), true);
  const TemplateCandidate offered = attention_offer(task, device).at(0);
  const Candidate candidate = Candidate::parse({offered.name, offered.source, device.language, {}}, task);
  const auto source = [&](const Sizes& sizes) {
    return candidate.realize(default_point(candidate.knobs()), instantiate(task, sizes), device).source;
  };
  CHECK(source(task.shapes[0]) == source(attention_sizes(1, 3, 3, 31, 33, 128)));
}

}  // namespace kf
