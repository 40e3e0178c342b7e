#include "engine/devices.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "device/backends.hpp"
#include "evaluate/jobs.hpp"
#include "evaluate/pool/local_pool.hpp"

namespace kf {
namespace {

constexpr std::array offered_languages{Language::cuda, Language::opencl};

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// The back end that a wish such as "cuda:1" names; empty for "gpu", "cpu" or "1".
std::optional<Language> language_named(const std::string& wanted) {
  if (wanted.empty() || wanted == "gpu" || wanted == "cpu" || is_number(wanted)) return std::nullopt;
  for (const Language language : {Language::cuda, Language::opencl, Language::sycl}) {
    const std::string name(to_string(language));
    if (wanted == name || (wanted.starts_with(name + ":") && is_number(wanted.substr(name.size() + 1))))
      return language;
  }
  fail_input(
      "option device: \"{}\" is not a device; give one that `kf devices` lists, such as cuda:0, or cuda, "
      "opencl, gpu or cpu",
      wanted);
}

bool is_wanted(const DeviceInfo& device, const std::string& wanted) {
  return wanted.empty() || wanted == device.id || wanted == (device.is_cpu ? "cpu" : "gpu") ||
         wanted == to_string(device.language) || device.id.ends_with(":" + wanted);
}

Json describe_backend(Language language, const ProbeReply& probe) {
  Json backend{{"name", to_string(language)}, {"available", !probe.devices.empty()}};
  if (probe.devices.empty()) {
    backend["reason"] = probe.problem;
    return backend;
  }
  backend["sandbox"] = probe.sandbox_problem.empty() ? "on" : probe.sandbox_problem;
  for (const Sanitizer& sanitizer : make_backend(language)->sanitizers(false)) {
    backend["sanitizers"][sanitizer.name] =
        sanitizer.command.empty() ? "missing: " + sanitizer.remedy : "available";
  }
  return backend;
}

}  // namespace

ChosenDevice choose_device(Evaluator& evaluator, const std::string& wanted, std::optional<Language> language,
                           const std::stop_token& stop) {
  const std::optional<Language> named = language_named(wanted);
  if (named && language && named != language) {
    fail_input("option device: {} cannot run this task's kernel, which is written in {}", wanted,
               to_string(*language));
  }
  if (named) language = named;
  std::vector<std::string> problems;
  for (const Language each :
       language ? std::vector{*language} : std::vector(offered_languages.begin(), offered_languages.end())) {
    ProbeReply probe = probe_devices(evaluator, each, stop);
    std::ranges::stable_sort(probe.devices, {}, &DeviceInfo::is_cpu);
    for (const DeviceInfo& device : probe.devices) {
      if (is_wanted(device, wanted)) return {device, probe.sandbox_problem};
    }
    problems.push_back(fmt::format("no {} device{}", to_string(each),
                                   probe.devices.empty()
                                       ? ": " + probe.problem
                                       : " is " + wanted + "; `kf devices` lists what can be used"));
  }
  fail_missing("{}", fmt::join(problems, "\n"));
}

Json list_devices(const Options& options) {
  const std::unique_ptr<Evaluator> pool = make_local_pool(options.worker_path, 1);
  Json listing{{"format", 1}, {"devices", Json::array()}, {"backends", Json::array()}};
  for (const Language language : offered_languages) {
    const ProbeReply probe = probe_devices(*pool, language, {});
    listing["backends"].push_back(describe_backend(language, probe));
    for (const DeviceInfo& device : probe.devices) {
      listing["devices"].push_back({{"id", device.id},
                                    {"name", device.name},
                                    {"backend", to_string(language)},
                                    {"type", device.is_cpu ? "cpu" : "gpu"},
                                    {"driver", device.driver},
                                    {"compiler", device.compiler},
                                    {"memory_bytes", device.memory_bytes},
                                    {"sm_count", device.sm_count},
                                    {"arch", device.arch},
                                    {"max_threads", device.max_threads},
                                    {"max_shared_bytes", device.max_shared_bytes}});
    }
  }
  return listing;
}

}  // namespace kf
