#pragma once

#include <string_view>
#include <vector>

#include "task/candidate.hpp"
#include "task/knobs.hpp"
#include "templates/families.hpp"

namespace kf::test {

/// One shape of a memory-bound task, and what the template offers for it.
struct MemoryOffer {
  MemoryOffer(std::string_view operation, const Sizes& sizes, DeviceInfo target)
      : device(std::move(target)),
        task(parse_task(
            dump({{"name", "t"}, {"operation", Json::parse(operation)}, {"shapes", Json::array({sizes})}}),
            "/", "t")),
        instance(instantiate(task, sizes)),
        candidates(
            memory_templates().front()->generate({task.operation_json, sizes, Precision::strict, device})) {}

  Candidate parse(const TemplateCandidate& offered) const {
    return Candidate::parse({offered.name, offered.source, device.language, {}}, task);
  }

  Realization realize(const TemplateCandidate& offered, const KnobValues& knobs) const {
    const Candidate candidate = parse(offered);
    return candidate.realize(find_point(candidate.knobs(), knobs).value(), instance, device);
  }

  DeviceInfo device;
  Task task;
  Instance instance;
  std::vector<TemplateCandidate> candidates;
};

/// An `arch` of 0 stands for an OpenCL GPU.
inline DeviceInfo memory_test_gpu(int arch) {
  return {.language = arch == 0 ? Language::opencl : Language::cuda,
          .arch = arch,
          .sm_count = 132,
          .max_shared_bytes = 101376,
          .max_threads = arch == 0 ? 256 : 1024,
          .max_block = {1024, 1024, 64},
          .max_grid = {2147483647, 65535, 65535},
          .peak_bytes_per_us = 3e6};
}

}  // namespace kf::test
