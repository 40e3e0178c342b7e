#include <algorithm>

#include "base/hash.hpp"
#include "engine/profile/measuring.hpp"
#include "profile/resources.hpp"

namespace kf {
namespace {

constexpr std::string_view ceilings_task = R"json({
  "name": "ceilings", "shapes": [{"N": 1024, "ROUNDS": 1}], "source": "//kf launch none() grid(1) block(1)", "language": "cuda",
  "args": [{"name": "sink", "type": "f32", "shape": [1], "access": "out"}]})json";

/// Far more than the cache holds, in whole blocks.
std::int64_t streamed_bytes(const DeviceInfo& device) {
  constexpr std::int64_t mebibyte = 1 << 20;
  const std::int64_t wanted =
      std::clamp(16 * device.cache_bytes, 128 * mebibyte, (device.is_cpu ? 256 : 1024) * mebibyte);
  return std::max(std::min(wanted, device.memory_bytes / 8) / mebibyte, std::int64_t{1}) * mebibyte;
}

Readings measure_ceilings(const Lab& lab, std::string_view source, const std::stop_token& stop) {
  const DeviceInfo& device = lab.device;
  const bool is_cuda = device.language == Language::cuda;
  const Task task = parse_task(ceilings_task, "/", "kf's ceilings");
  const Lab own_lab{task, device, lab.backend, lab.evaluator, lab.archive, lab.warnings, {}, lab.workload};
  Builder builder(own_lab);
  const Variant variant{Candidate::parse({"ceilings", std::string(source), device.language}, task)};
  constexpr std::int64_t rounds = 1024;
  const std::int64_t bytes = streamed_bytes(device);
  const Collected timed =
      CaseRunner(own_lab, builder, {})
          .run_profiled(variant, {{{"N", bytes / 4}, {"ROUNDS", rounds}}}, {{"timer"}}, stop)
          .at(0);
  if (!timed.problem.empty()) fail_missing("{}", timed.problem);

  const std::vector<Readings>& launches = timed.report.launches;
  const auto time_us = [&](std::size_t launch) { return launches.at(launch).metrics.at("time_us"); };
  const double thread_rounds = 2048.0 * device.sm_count * rounds;
  Readings ceilings{{{"ceiling_bytes_per_us", static_cast<double>(bytes) / std::min(time_us(0), time_us(1))},
                     {"ceiling_f32_per_us", 256 * thread_rounds / time_us(2)},
                     {"empty_launch_us", time_us(launches.size() - 1)}}};
  if (is_cuda) {
    ceilings.metrics["ceiling_f64_per_us"] = 64 * thread_rounds / time_us(3);
    ceilings.metrics["ceiling_tensor_per_us"] = 4096 * thread_rounds / time_us(4);
  }
  if (const auto shared = timed.report.run.metrics.find("is_device_shared");
      shared != timed.report.run.metrics.end() && shared->second != 0)
    fail_missing("another process was using the device");
  return ceilings;
}

}  // namespace

Collected find_ceilings(const Lab& lab, bool may_measure, const std::stop_token& stop) {
  const DeviceInfo& device = lab.device;
  if (device.language == Language::sycl)
    return {"ceilings", "kf measures ceilings only through CUDA and OpenCL"};
  const std::string_view source =
      profile_resource(device.language == Language::cuda ? "kernels/ceilings.cu" : "kernels/ceilings.cl");
  const std::string key = hash_parts(
      {"ceilings", source, device.name, device.uuid, device.driver, std::to_string(device.sm_count)});
  Collected found{"ceilings"};
  try {
    found.report.run = Json::parse(lab.archive.memory(key)).get<Readings>();
    return found;
  } catch (const Json::exception&) {
    if (!may_measure) return {"ceilings", "`kf profile` measures them, once for each device"};
  }
  try {
    found.report.run = measure_ceilings(lab, source, stop);
    lab.archive.store_memory(key, dump(found.report.run));
  } catch (const Rejection& rejection) {
    found.problem = fmt::format("kf's own kernels for them failed: {}", rejection.what());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::missing) throw;
    found.problem = error.what();
  }
  return found;
}

}  // namespace kf
