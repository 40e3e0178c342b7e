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

DeviceInfo gemm_device(int arch, int sm_count, std::int64_t max_shared_bytes) {
  return {.language = arch == 0 ? Language::opencl : Language::cuda,
          .arch = arch,
          .sm_count = sm_count,
          .max_shared_bytes = max_shared_bytes,
          .max_threads = 1024,
          .max_block = {1024, 1024, 64},
          .max_grid = {2147483647, 65535, 65535},
          .peak_bytes_per_us = 3e6};
}

/// One shape of a task, and what the template offers for it.
struct GemmOffer {
  GemmOffer(Json options, const Sizes& sizes, DeviceInfo target = gemm_device(90, 132, 232448),
            Precision precision = Precision::strict)
      : device(std::move(target)) {
    options["name"] = "gemm";
    task =
        parse_task(dump({{"name", "t"}, {"operation", options}, {"shapes", Json::array({sizes})}}), "/", "t");
    instance = instantiate(task, sizes);
    candidates = gemm_templates().front()->generate({task.operation_json, sizes, precision, device});
  }

  Candidate parse(const TemplateCandidate& offered) const {
    return Candidate::parse({offered.name, offered.source, device.language, {}}, task);
  }

  LaunchPlan first_plan() const {
    const Candidate first = parse(candidates.at(0));
    const Point point = find_point(first.knobs(), candidates[0].suggestions.at(0)).value();
    return first.realize(point, instance, device).plan;
  }

  DeviceInfo device;
  Task task;
  Instance instance;
  std::vector<TemplateCandidate> candidates;
};

Sizes gemm_sizes(std::int64_t m, std::int64_t n, std::int64_t k) {
  return {{"M", m}, {"N", n}, {"K", k}};
}

void check_gemm_suggestions(const GemmOffer& offer) {
  REQUIRE_FALSE(offer.candidates.empty());
  for (const TemplateCandidate& offered : offer.candidates) {
    const Candidate candidate = offer.parse(offered);
    CHECK(candidate.warnings().empty());
    REQUIRE_FALSE(offered.suggestions.empty());
    for (const KnobValues& knobs : offered.suggestions) {
      const Point point = find_point(candidate.knobs(), knobs).value();
      INFO(offered.name << ' ' << describe_knobs(candidate.knobs(), point));
      REQUIRE(candidate.unmet_requirement(point, offer.instance, offer.device).value_or("").empty());
      CHECK_FALSE(candidate.realize(point, offer.instance, offer.device).plan.launches.empty());
    }
  }
}

}  // namespace

TEST_CASE("gemm's arguments follow its layout") {
  const GemmOffer offer({{"layout", "tn"}, {"batched", true}, {"bias", true}},
                        {{"B", 2}, {"M", 3}, {"N", 5}, {"K", 7}});
  std::map<std::string, std::vector<std::int64_t>> dims;
  for (const BufferSpec& buffer : offer.instance.buffers) dims[buffer.name] = buffer.dims;
  CHECK(dims == decltype(dims){{"a", {2, 7, 3}}, {"b", {2, 7, 5}}, {"bias", {5}}, {"c", {2, 3, 5}}});
}

TEST_CASE("gemm lists what it offers for an unknown option") {
  const auto define = [](const char* key, const char* value) {
    return define_operation({{"name", "gemm"}, {key, value}});
  };
  CHECK_THROWS_WITH(define("layout", "xy"), ContainsSubstring("nt, nn, tn, tt"));
  CHECK_THROWS_WITH(define("type", "i8"), ContainsSubstring("f16, bf16, f32"));
  CHECK_THROWS_WITH(define("activation", "swish"), ContainsSubstring("silu"));
}

TEST_CASE("every gemm suggestion can be launched") {
  const DeviceInfo device =
      GENERATE(gemm_device(90, 132, 232448), gemm_device(80, 108, 166912), gemm_device(89, 58, 101376),
               gemm_device(75, 40, 65536), gemm_device(0, 4, 32768));
  const Json options =
      GENERATE(Json{{"type", "f16"}}, Json{{"type", "bf16"}, {"layout", "tn"}, {"bias", true}},
               Json{{"type", "f32"}, {"layout", "nn"}, {"activation", "silu"}});
  const Sizes sizes =
      GENERATE(gemm_sizes(1, 1, 1), gemm_sizes(31, 33, 1031), gemm_sizes(8, 5120, 5120),
               gemm_sizes(96, 80, 300000), gemm_sizes(3001, 6000, 704), gemm_sizes(2, 9000000, 8));
  INFO(device.arch << ' ' << options << ' ' << Json(sizes));
  check_gemm_suggestions(GemmOffer(options, sizes, device, Precision::tf32));
}

TEST_CASE("gemm takes more matrices than a grid has layers") {
  const std::int64_t matrices = GENERATE(7, 65535, 65536);
  check_gemm_suggestions(GemmOffer({{"batched", true}}, {{"B", matrices}, {"M", 40}, {"N", 24}, {"K", 64}}));
}

TEST_CASE("f32 products reach the tensor cores only if the precision allows it") {
  const auto first_kernel = [](Precision precision) {
    const GemmOffer offer({{"type", "f32"}}, gemm_sizes(3072, 3072, 3072), gemm_device(90, 132, 232448),
                          precision);
    return offer.candidates.at(0).name;
  };
  CHECK(first_kernel(Precision::strict) == "gemm/fma");
  CHECK(first_kernel(Precision::tf32) == "gemm/persistent");
}

TEST_CASE("gemm packs only the operand whose rows are unaligned") {
  const LaunchPlan plan = GemmOffer({{"layout", "nn"}}, gemm_sizes(3001, 3001, 3072)).first_plan();
  REQUIRE(plan.launches.size() == 2);
  CHECK(plan.launches[0].arguments[0].name == "b");
  CHECK(plan.tensor_maps.at(0).buffer == "a");
  CHECK(plan.tensor_maps.at(1).buffer == "packed_b");
}

TEST_CASE("gemm's first suggestion spreads a small output with a long K over the device") {
  const Dim3 grid =
      GemmOffer(Json::object(), gemm_sizes(96, 96, 200000)).first_plan().launches.at(0).grids.at(0);
  CHECK(grid[2] > 1);
  CHECK(grid[0] * grid[1] * grid[2] >= 64);
}

TEST_CASE("gemm's source is the same for shapes of one kind") {
  CHECK(GemmOffer(Json::object(), gemm_sizes(3072, 5120, 2560)).candidates.at(0).source ==
        GemmOffer(Json::object(), gemm_sizes(7000, 6144, 1280)).candidates.at(0).source);
}

}  // namespace kf
