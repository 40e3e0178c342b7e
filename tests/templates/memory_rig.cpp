#include "templates/memory_rig.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <set>

#include "device/backends.hpp"
#include "kf/error.hpp"
#include "task/kernels/number_formats.h"
#include "task/operations/operation.hpp"

namespace kf::test {
namespace {

using RigBuffers = std::map<std::string, std::unique_ptr<Buffer>>;

std::string encode_values(const MemoryRig::Values& values, DataType type) {
  std::string bytes(values.size() * traits(type).bytes, '\0');
  for (std::size_t i = 0; i < values.size(); ++i)
    kf_store(bytes.data(), static_cast<int>(type), i, values[i]);
  return bytes;
}

Launch bind_launch(const PlannedLaunch& planned, const RigBuffers& buffers) {
  Launch launch{planned.kernel,      {},
                planned.grids.at(0), planned.block,
                planned.cluster,     planned.shared_bytes,
                planned.cooperative, planned.overlap};
  for (const PlannedArgument& argument : planned.arguments) {
    const bool is_buffer = argument.kind == PlannedArgument::Kind::buffer;
    launch.arguments.push_back({.buffer = is_buffer ? buffers.at(argument.name).get() : nullptr,
                                .bytes = {argument.bytes.begin(), argument.bytes.end()}});
  }
  return launch;
}

}  // namespace

MemoryRig::MemoryRig(Language language) {
  DeviceInfo first;
  try {
    backend_ = make_backend(language);
    first = backend_->devices().at(0);
  } catch (const Error& error) {
    SKIP(error.what());
  }
  compiler_ = backend_->make_compiler(scratch_.path());
  const std::string support(backend_->support_source());
  device_ = backend_->open(first.id, compiler_->compile({.source = support, .device = first}).binary);
}

Module& MemoryRig::load(const Realization& realization) {
  std::set<std::string> kernels;
  for (const PlannedLaunch& launch : realization.plan.launches) kernels.insert(launch.kernel);
  std::unique_ptr<Module>& module = modules_[realization.source + dump(kernels)];
  if (!module) {
    const BuildOutput built = compiler_->compile(
        {.source = realization.source, .kernels = {kernels.begin(), kernels.end()}, .device = info()});
    INFO(built.log);
    REQUIRE(built.ok);
    module = device_->load(built.binary);
  }
  return *module;
}

MemoryRig::Values MemoryRig::run(const Realization& realization, const Instance& instance,
                                 const Inputs& inputs) {
  RigBuffers buffers;
  const auto allocate = [&](const std::string& name, std::int64_t bytes) {
    buffers[name] = device_->allocate(bytes, Placement::guard_end);
    buffers[name]->fill(0, bytes, 0xff);
  };
  for (const BufferSpec& spec : instance.buffers) {
    allocate(spec.name, spec.bytes());
    if (spec.access == Access::in)
      buffers[spec.name]->write(0, encode_values(inputs.at(spec.name), spec.type));
  }
  for (const ScratchPlan& scratch : realization.plan.scratch)
    allocate(scratch.name, scratch.count * traits(scratch.type).bytes);
  for (const std::string& name : realization.plan.zeroed)
    buffers.at(name)->fill(0, buffers.at(name)->size(), 0);
  Module& module = load(realization);
  for (const PlannedLaunch& planned : realization.plan.launches) module.launch(bind_launch(planned, buffers));

  const BufferSpec& output = instance.buffers.back();
  const std::string bytes = buffers.at(output.name)->read(0, output.bytes());
  Values values(output.count());
  for (std::int64_t i = 0; i < output.count(); ++i)
    values[i] = kf_load(bytes.data(), static_cast<int>(output.type), i);
  return values;
}

MemoryRig::Values MemoryRig::run_reference(const MemoryOffer& offer, const Inputs& inputs) {
  const Candidate reference = Candidate::parse(
      operation_reference(Json::parse(offer.task.operation_json), info().language), offer.task);
  return run(reference.realize({}, offer.instance, info()), offer.instance, inputs);
}

void require_close(const MemoryRig::Values& actual, const MemoryRig::Values& expected, double limit) {
  REQUIRE(actual.size() == expected.size());
  double typical = 0;
  for (const double value : expected) typical += std::isfinite(value) ? std::abs(value) / expected.size() : 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const bool is_same = actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]));
    const bool is_near = std::isfinite(expected[i]) &&
                         std::abs(actual[i] - expected[i]) <= limit * (std::abs(expected[i]) + typical);
    if (!is_same && !is_near) FAIL("y[" << i << "] is " << actual[i] << ", expected " << expected[i]);
  }
}

}  // namespace kf::test
