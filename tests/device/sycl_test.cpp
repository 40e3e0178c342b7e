// What of the SYCL back end needs no DPC++. contract_test.cpp and tests/e2e/test_sycl.py run it.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "device/arguments.hpp"
#include "device/sycl/entry.hpp"
#include "device/sycl/spirv.hpp"

namespace kf::sycl {
namespace {

using Catch::Matchers::ContainsSubstring;

/// As DPC++ 2025.3 names the entry of void(nd_item<2>, const float*, int, local_accessor<float>, half).
constexpr const char* sample_symbol = "_ZTSN7kf_sycl5entryIJLi0ELi2ELi275ELi265ELi277ELi146EEEE";

std::string spirv_module(const std::vector<std::vector<std::uint32_t>>& instructions) {
  std::vector<std::uint32_t> words{0x07230203, 0x10000, 0, 100, 0};
  for (std::vector<std::uint32_t> instruction : instructions) {
    instruction[0] |= instruction.size() << 16;
    words.insert(words.end(), instruction.begin(), instruction.end());
  }
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

TEST_CASE("each function that a SYCL plan launches gets one entry, which knows its local arguments") {
  const PlannedArgument local{.kind = PlannedArgument::Kind::local};
  const LaunchPlan plan{.launches = {{.kernel = "tiled<4, 2>", .arguments = {{}, local, {}, local}},
                                     {.kernel = "finish"},
                                     {.kernel = "tiled<4, 2>", .arguments = {{}, local, {}, local}}}};
  BuildRequest request{.source = "// no line end"};
  request_entries(plan, request);
  CHECK(request.kernels.size() == 2);
  CHECK_THAT(with_entries(request),
             ContainsSubstring("// no line end\n") &&
                 ContainsSubstring("kernel<tiled<4, 2>, 0, KF_SUB_GROUP_SIZE,1,3>::of(tiled<4, 2>)") &&
                 ContainsSubstring("kernel<finish, 1, KF_SUB_GROUP_SIZE>::of(finish)"));
}

TEST_CASE("a SYCL entry's symbol gives its signature") {
  using Kind = KernelParameter::Kind;
  const KernelSignature signature =
      Entry::read(sample_symbol).value().signature({.kernels = {"f@2"}}, sample_symbol);
  CHECK(signature.name == "f");
  REQUIRE(signature.parameters.size() == 4);
  CHECK(signature.parameters[0].declaration == "float*");
  CHECK((signature.parameters[1].kind == Kind::integer && signature.parameters[1].bytes == 4));
  CHECK(signature.parameters[2].kind == Kind::local);
  CHECK((signature.parameters[3].kind == Kind::real && signature.parameters[3].bytes == 2));
  CHECK_FALSE(Entry::read("kf_poison_shared"));
  CHECK_FALSE(Entry::read("_ZTSN7kf_sycl5entryIJLi"));
}

TEST_CASE("a SYCL launch spells out its accessors, and is refused what SYCL lacks") {
  Launch launch{sample_symbol, {{}, value_argument(1), {.local_bytes = 40}, {.bytes = "ab"}}, {2, 2, 1}};
  const std::vector<KernelArgument> arguments = driver_launch(launch).arguments;
  REQUIRE(arguments.size() == 7);
  CHECK(arguments[3].bytes == value_argument(std::int64_t{10}).bytes);
  CHECK(arguments[6].bytes == "ab");
  launch.grid[2] = 2;
  CHECK_THROWS_WITH(driver_launch(launch), ContainsSubstring("nd_item<2>"));
  launch.shared_bytes = 4;
  CHECK_THROWS_WITH(driver_launch(launch), ContainsSubstring("local(type[count])"));
}

TEST_CASE("SPIR-V shows approximations, narrow types and state") {
  const std::vector<std::uint32_t> import{11, 1, 0x6e65704f, 0x732e4c43, 0x6474};  // %1 is "OpenCL.std".
  const std::vector<std::uint32_t> exact_exp{12, 2, 3, 1, 19, 4};
  const std::vector<std::uint32_t> native_exp{12, 2, 5, 1, 83, 4};
  const std::vector<std::uint32_t> variable{59, 6, 7, 5};
  CHECK(read_spirv(spirv_module({import, {22, 2, 32}, exact_exp})).shortcuts.empty());
  CHECK(read_spirv(spirv_module({import, {22, 2, 16}, native_exp})).shortcuts ==
        std::vector<std::string>{"f16", "sycl::native::exp"});
  CHECK(read_spirv(spirv_module({variable})).has_mutable_global);
  CHECK_FALSE(read_spirv(spirv_module({{71, 7, 22}, variable})).has_mutable_global);
  CHECK(read_spirv(spirv_module({import, native_exp}).substr(0, 47)).shortcuts.empty());
}

}  // namespace
}  // namespace kf::sycl
