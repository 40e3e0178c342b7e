// These need the CUDA Toolkit, but no GPU.
#ifdef KF_HAS_CUDA

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "device/backends.hpp"
#include "device/cuda/compilers.hpp"
#include "device/cuda/sanitizers.hpp"
#include "support/temp_folder.hpp"

namespace kf {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

BuildOutput compile_for_hopper(const std::string& source, const std::string& kernel,
                               const std::string& compiler = "auto") {
  const test::TempFolder scratch;
  return cuda::make_compiler(scratch.path())
      ->compile({.source = source, .kernels = {kernel}, .compiler = compiler, .device = {.arch = 90}});
}

TEST_CASE("both compilers find a templated kernel, its parameters and its variables") {
  const std::string compiler = GENERATE("nvrtc", "nvcc");
  const BuildOutput output = compile_for_hopper(R"(
      struct Box { int low, high, step; };
      __device__ int calls;
      namespace app { template <int N> __global__ void run(float* y, Box box, double d) { y[box.low] = N + d + calls++; } })",
                                                "app::run<4>", compiler);
  REQUIRE(output.ok);
  const KernelSignature& kernel = output.kernels.at(0);
  CHECK_THAT(kernel.symbol, StartsWith("_ZN3app3runILi4E"));
  REQUIRE(kernel.parameters.size() == 3);
  CHECK(kernel.parameters[0].kind == KernelParameter::Kind::word);
  CHECK(kernel.parameters[1].bytes == 12);
  CHECK(kernel.parameters[2].kind == KernelParameter::Kind::real);
  CHECK(std::ranges::count(output.globals, "calls") == 1);
  CHECK(output.shortcuts.empty());
}

TEST_CASE("a file with host code falls back to nvcc") {
  const std::string source =
      "#include <cstdio>\n__global__ void run(int* y) { *y = 1; }\nint main() { std::puts(\"host\"); }";
  CHECK_FALSE(compile_for_hopper(source, "run", "nvrtc").ok);
  const BuildOutput output = compile_for_hopper(source, "run");
  CHECK(output.ok);
  CHECK_THAT(output.compiler, StartsWith("nvcc 1"));
}

TEST_CASE("narrowing shows in the compiled code") {
  const BuildOutput output =
      compile_for_hopper(R"(__global__ void run(float x, unsigned* wide, unsigned short* narrow) {
      asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(*wide) : "f"(x));
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(*narrow) : "f"(x)); })",
                         "run");
  CHECK(output.shortcuts == std::vector<std::string>{"bf16", "tf32"});
}

TEST_CASE("Compute Sanitizer's findings are told from its own failures") {
  const SanitizerReport clean =
      cuda::read_compute_sanitizer("========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n");
  CHECK((clean.finding.empty() && clean.tool_failure.empty()));
  CHECK_THAT(cuda::read_compute_sanitizer(
                 "========= Invalid __global__ read of size 4 bytes\n=========     at run+0x70\n"
                 "=========     by thread (0,0,0) in block (0,0,0)\n========= ERROR SUMMARY: 1 error\n")
                 .finding,
             ContainsSubstring("Invalid __global__ read"));
  CHECK_THAT(cuda::read_compute_sanitizer(
                 "========= Error: Device not supported\n========= ERROR SUMMARY: 1 error\n")
                 .tool_failure,
             ContainsSubstring("not supported"));
  CHECK_FALSE(cuda::read_compute_sanitizer("").tool_failure.empty());
}

}  // namespace
}  // namespace kf

#endif
