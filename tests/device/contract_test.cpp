// What every back end must do. Faults and hangs end a process, so tests/e2e covers those.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstring>

#include "device/arguments.hpp"
#include "support/open_device.hpp"

namespace kf {
namespace {

std::string index_kernel(Language language) {
  if (language == Language::sycl) {
    return "void number(sycl::nd_item<2> item, int* out, int first, float unused) {"
           "  const int i = item.get_global_id(0) * item.get_global_range(1) + item.get_global_id(1);"
           "  out[i] = first + i; }";
  }
  const bool is_cuda = language == Language::cuda;
  return fmt::format(
      "{} void number({} int* out, int first, float unused) {{ const int i = {}; out[i] = first + i; }}",
      is_cuda ? "__global__" : "__kernel", is_cuda ? "" : "__global",
      is_cuda ? "(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x"
              : "get_global_id(1) * get_global_size(0) + get_global_id(0)");
}

void check_compiler(test::OpenDevice& opened, Language language) {
  const BuildOutput output = opened.compile(index_kernel(language), {"number"});
  REQUIRE(output.ok);
  const std::vector<KernelParameter>& parameters = output.kernels.at(0).parameters;
  REQUIRE(parameters.size() == 3);
  CHECK(parameters[1].kind == KernelParameter::Kind::integer);
  CHECK(parameters[1].bytes == 4);
  CHECK(parameters[2].kind == KernelParameter::Kind::real);

  const BuildOutput broken = opened.compile("#error planted\n");
  CHECK_FALSE(broken.ok);
  CHECK_THAT(broken.log, Catch::Matchers::ContainsSubstring("planted"));
}

void check_buffers(Device& device, Placement placement) {
  const auto buffer = device.allocate(1000, placement);
  const auto copy = device.allocate(1000, placement);
  CHECK((buffer->band_after() > 0) == (placement != Placement::plain));
  buffer->fill(-buffer->band_before(), buffer->band_before(), 'a');
  buffer->fill(0, 1000, 'b');
  buffer->fill(1000, buffer->band_after(), 'c');
  buffer->write(998, "xy");
  copy->copy_from(*buffer);
  copy->protect(Protection::sealed);
  copy->protect(Protection::read_only);
  CHECK(copy->read(0, 1000) == std::string(998, 'b') + "xy");
  CHECK(buffer->read(-buffer->band_before(), buffer->band_before()) ==
        std::string(buffer->band_before(), 'a'));
  CHECK(buffer->read(1000, buffer->band_after()) == std::string(buffer->band_after(), 'c'));
  CHECK(device.allocate(0, placement)->read(0, 0).empty());
}

void check_launches(test::OpenDevice& opened, Device& device) {
  const BuildOutput output = opened.compile(index_kernel(device.info().language), {"number"});
  const auto module = device.load(output.binary);
  const auto buffer = device.allocate(3 * 2 * 32 * 4, Placement::guard_end);
  Launch launch{output.kernels.at(0).symbol,
                {buffer_argument(buffer.get()), value_argument(100), value_argument(0.0F)},
                {3, 2, 1},
                {32, 1, 1}};
  module->launch(launch);
  int last = 0;
  std::memcpy(&last, buffer->read(buffer->size() - 4, 4).data(), 4);
  CHECK(last == 100 + (3 * 2 * 32) - 1);

  device.poison_shared(0xff);
  device.disturb(1);
  device.synchronize();
  for (int sample = 0; sample < 2; ++sample) {
    device.flush_cache();
    device.begin_interval();
    module->launch(launch);
    device.end_interval();
  }
  const std::vector<double> intervals_us = device.take_intervals();
  REQUIRE(intervals_us.size() == 2);
  CHECK(intervals_us[1] > 0);
  CHECK(device.take_intervals().empty());

  launch.block[0] = 4 * device.info().max_threads;
  CHECK_THROWS_AS(module->launch(launch), DeviceError);
  CHECK_NOTHROW(device.synchronize());
}

void check_contract(Language language) {
  test::OpenDevice opened(language);
  check_compiler(opened, language);
  const std::unique_ptr<Device> device = opened.open();
  CHECK(device->info().language == language);
  for (const Placement placement : {Placement::plain, Placement::guard_start, Placement::guard_end})
    check_buffers(*device, placement);
  check_launches(opened, *device);
  CHECK_THROWS_AS(device->allocate(std::int64_t{1} << 50, Placement::guard_end), DeviceError);
}

TEST_CASE("OpenCL keeps the back ends' contract") {
  check_contract(Language::opencl);
}

TEST_CASE("SYCL keeps the back ends' contract") {
  if (!test::rerun_in_workers_environment(Language::sycl, "SYCL keeps*")) check_contract(Language::sycl);
}

TEST_CASE("CUDA keeps the back ends' contract") {
  check_contract(Language::cuda);
}

}  // namespace
}  // namespace kf
