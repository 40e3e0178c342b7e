// Knobs as the real CUDA compilers see them. These need the toolkit, but no GPU.
#ifdef KF_HAS_CUDA

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "device/cuda/compilers.hpp"
#include "support/temp_folder.hpp"
#include "task/candidate.hpp"

namespace kf {
namespace {

BuildOutput compile_knob_point(const std::string& text, const Point& point, const std::string& compiler) {
  const test::TempFolder scratch;
  const Task task = parse_task(R"({"args": [{"name": "y", "type": "f32", "shape": [64], "access": "out"}],
                                   "language": "cuda", "source": "//"})",
                               scratch.path(), "task");
  const Candidate candidate =
      Candidate::parse({"k.cu", text + "\n//kf launch run(y) grid(1) block(1)\n", Language::cuda, {}}, task);
  return cuda::make_compiler(scratch.path())
      ->compile({.source = candidate.realize(point, instantiate(task, {}), {}).source,
                 .kernels = {"run"},
                 .compiler = compiler,
                 .device = {.arch = 90}});
}

TEST_CASE("knobs may have names that the toolkit's headers use") {
  const std::string compiler = GENERATE("nvrtc", "nvcc");
  // These headers come after code here. Thrust's names a member block_size, and the other a type T.
  const BuildOutput output = compile_knob_point(R"(
      //kf tune block_size = 8
      //kf tune T = 3
      static_assert(block_size == 8);
      #include <cooperative_groups.h>
      #ifndef __CUDACC_RTC__
      #include <thrust/random/discard_block_engine.h>
      #endif
      __global__ void run(float* y) { static_assert(block_size * T == 24); y[0] = 1; })",
                                                {0, 0}, compiler);
  INFO(output.log);
  CHECK(output.ok);
}

TEST_CASE("a knob sets how far both CUDA compilers unroll") {
  const std::string compiler = GENERATE("nvrtc", "nvcc");
  const auto binary_bytes = [&](std::uint32_t index) {
    const BuildOutput output = compile_knob_point(R"(
        //kf tune UNROLL = 1, 64
        __global__ void run(float* y) {
          #pragma unroll UNROLL
          for (int i = 0; i < 640; ++i) y[i] += i;
        })",
                                                  {index}, compiler);
    REQUIRE(output.ok);
    return output.binary.size();
  };
  // Each step takes a load, an addition and a store, of 16 bytes each.
  CHECK(binary_bytes(1) > binary_bytes(0) + std::size_t{60} * 48);
}

TEST_CASE("a build that falls back to nvcc opens its log with the cause") {
  const BuildOutput output =
      compile_knob_point("#include <stdio.h>\n__global__ void run(float* y) {}", {}, "auto");
  REQUIRE(output.ok);
  CHECK(output.log.substr(0, output.log.find('\n')).find("stdio.h") != std::string::npos);
}

}  // namespace
}  // namespace kf

#endif
