#include "device/plugin/profiler.hpp"

#include <exception>
#include <optional>

#include "base/json_input.hpp"
#include "base/text_sink.hpp"
#include "device/plugin/table.hpp"
#include "task/task.hpp"

namespace kf::plugin {
namespace {

/// Keeps a kernel's failure from unwinding through the plug-in.
struct GuardedReplay {
  static std::int32_t run(const kf_profile_call* call) noexcept {
    if (call == nullptr) return 1;
    auto& self = *static_cast<GuardedReplay*>(call->state);
    try {
      if (!self.failure) self.replay->run_once({}, {});
    } catch (...) {
      self.failure = std::current_exception();
    }
    return self.failure ? 1 : 0;
  }

  Replay* replay;
  std::exception_ptr failure;
};

Json describe_subject(const ProfileSubject& subject) {
  const DeviceInfo& device = subject.device;
  Json launches = Json::array();
  for (const ProfiledLaunch& launch : subject.launches) {
    launches.push_back({{"kernel", launch.kernel},
                        {"symbol", launch.symbol},
                        {"grid", launch.grid},
                        {"block", launch.block},
                        {"repeat", launch.repeat}});
  }
  return {{"format", 1},
          {"device",
           {{"id", device.id},
            {"name", device.name},
            {"language", to_string(device.language)},
            {"is_cpu", device.is_cpu},
            {"arch", device.arch},
            {"sm_count", device.sm_count}}},
          {"launches", launches}};
}

class PluginProfiler final : public Profiler {
 public:
  explicit PluginProfiler(std::string library) : library_(std::move(library)) {}

  std::string_view name() const override { return table_ ? table_->name : "plug-in"; }

  ProfilerReport collect(const ProfileSubject& subject) override {
    try {
      return read_metrics(measure(subject));
    } catch (const Error& error) {
      fail_missing("{}", error.what());  // The other profilers still have their say.
    }
  }

 private:
  std::string measure(const ProfileSubject& subject) {
    if (!table_) {
      const auto loaded = load_table<kf_profiler>(library_, "kf_plugin_profiler", "kf_profiler");
      require_members(library_, {{"name", loaded.name != nullptr}, {"measure", loaded.measure != nullptr}});
      table_ = loaded;
    }
    GuardedReplay replay{subject.replay};
    const std::string description = dump(describe_subject(subject));
    const kf_profile_call call{sizeof call, description.c_str(), GuardedReplay::run, &replay};
    TextSink out;
    const int status = table_->measure(&call, out.get());
    if (replay.failure) std::rethrow_exception(replay.failure);
    if (status != 0) fail_missing("the profiler {} failed: {}", name(), out.cause(status));
    return out.take();
  }

  ProfilerReport read_metrics(const std::string& text) const {
    const std::string origin = fmt::format("the answer of the profiler {}", name());
    const Json metrics = parse_json_input(text, origin);
    if (!metrics.is_object()) fail_missing("{}: expected a JSON object of numbers", origin);
    ProfilerReport report;
    for (const auto& item : metrics.items()) {
      if (!item.value().is_number()) fail_missing("{}: \"{}\" is not a number", origin, item.key());
      report.run.metrics[item.key()] = item.value().get<double>();
    }
    return report;
  }

  std::string library_;
  std::optional<kf_profiler> table_;
};

}  // namespace

std::unique_ptr<Profiler> make_profiler(const std::string& library) {
  return std::make_unique<PluginProfiler>(library);
}

}  // namespace kf::plugin
