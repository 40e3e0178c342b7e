#include "engine/hosting/open_kernel.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "device/backends.hpp"
#include "engine/devices.hpp"
#include "engine/engine.hpp"
#include "evaluate/builder.hpp"
#include "evaluate/jobs.hpp"
#include "evaluate/pool/local_pool.hpp"
#include "evaluate/signature.hpp"
#include "search/strategies.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

/// Starts workers for each request and ends them with it, so that a host that only launches has none.
class LocalWorkshop final : public KernelWorkshop {
 public:
  LocalWorkshop(Task task, Options options)
      : task_(std::move(task)), options_(std::move(options)), archive_(options_.archive, warnings_) {}

  Archive& archive() override { return archive_; }
  std::vector<std::string> warnings() const override { return warnings_.all(); }

  DeviceInfo choose_device(std::optional<Language> language) override {
    if (!chosen_ || (language && chosen_->language != language))
      chosen_ = kf::choose_device(*pool(), options_.device, language, {}).info;
    return *chosen_;
  }

  DeviceInfo identify(const DeviceInfo& device) override {
    if (device.language != Language::cuda) return device;
    if (chosen_ && chosen_->uuid == device.uuid) return *chosen_;
    const ProbeReply probe = probe_devices(*pool(), device.language, {});
    const auto found = std::ranges::find(probe.devices, device.uuid, &DeviceInfo::uuid);
    if (found != probe.devices.end()) return *found;
    fail_missing("kf-worker cannot use {}: {}", device.name,
                 probe.problem.empty() ? "CUDA_VISIBLE_DEVICES no longer lists it" : probe.problem);
  }

  BuildOutput build(const Candidate& candidate, const Realization& realization,
                    const std::vector<std::string>& more_kernels, const DeviceInfo& device) override {
    const std::unique_ptr<Evaluator> workers = pool();
    const std::unique_ptr<Backend> backend = make_backend(device.language);
    Workload workload;
    const Lab lab{task_, device, *backend, *workers, archive_, warnings_, options_.limits, workload};
    Builder builder(lab);
    try {
      const BuildJob job = builder.job_for(candidate, realization, {});
      BuildJob wider = job;
      for (const std::string& kernel : more_kernels) {
        if (device.language == Language::cuda && !has_item(wider.request.kernels, kernel))
          wider.request.kernels.push_back(kernel);
      }
      std::shared_ptr<const Build> made = builder.build(wider, {});
      if (made->verdict != Verdict::correct) made = builder.build(job, {});
      if (made->verdict != Verdict::correct)
        fail_input("{} does not compile for {}:\n{}", candidate.source().name, device.name, made->output.log);
      BuildOutput output = made->output;
      for (PlannedLaunch launch : realization.plan.launches)
        fit_signature(launch, output.kernels, warnings_, ShortStructs::pad);
      output.binary = get_text(*workers, made->binary);
      return output;
    } catch (const Rejection& rejection) {
      fail_input("{}", rejection.what());
    }
  }

  Tuning tune(const Sizes& shape, const DeviceInfo& device, const std::stop_token& stop) override {
    require_same_files();
    Task task = task_;
    task.shapes = {shape};
    Options options = options_;
    options.device = device.id;
    options.lock.clear();
    Hooks hooks;
    const std::stop_callback abandon(stop, [&] {
      hooks.cancellation.wind_down.request_stop();
      hooks.cancellation.abandon.request_stop();
    });
    const Json outcome = optimize(task, options, hooks)["shapes"][0];
    if (stop.stop_requested()) fail_cancelled();
    require_same_files();
    if (outcome.contains("disturbed"))
      return {.problem = "the device was too busy for times to be trusted, so no winner was chosen"};
    const std::optional<WinnerStore::Record> stored =
        WinnerStore(archive_, task_, options_.objective).find(device, shape);
    if (stored && (stored->winner.is_certified || !options_.certify)) return {stored->winner};
    // The archive could not keep it.
    if (!outcome["source"].is_string())
      fail_input("{}", outcome.value("error", "no kernel passed the checks"));
    const SourceText source{outcome["candidate"], outcome["source"], device.language,
                            task_.kernel ? task_.kernel->folder : fs::path()};
    return {KnownWinner{shape, store_source(source, task_), outcome["knobs"],
                        task_.kernel && outcome["improved"] == false, true,
                        outcome.contains("energy") ? options_.objective : "time"}};
  }

 private:
  /// A search reads the files again, and must be of the task that the host is launching.
  void require_same_files() const {
    if (const std::string changes = describe_changes(inputs_, fingerprint_of(task_), task_); !changes.empty())
      fail_input("{} since the kernel was created", changes);
  }

  std::unique_ptr<Evaluator> pool() const {
    return make_local_pool(options_.worker_path, 1, options_.libraries);
  }

  Task task_;
  Fingerprint inputs_ = fingerprint_of(task_);
  Options options_;
  Warnings warnings_;
  Archive archive_;
  std::optional<DeviceInfo> chosen_;
};

KernelSettings::OnMiss read_on_miss(const std::string& word) {
  const std::vector<std::string> words{"ignore", "record", "tune"};
  const auto found = word.empty() ? words.begin() : std::ranges::find(words, word);
  if (found == words.end()) fail_input("option on_miss: unknown value \"{}\"{}", word, suggest(word, words));
  return static_cast<KernelSettings::OnMiss>(found - words.begin());
}

}  // namespace

std::unique_ptr<HostedKernel> open_kernel(const Task& task, Options options) {
  const KernelSettings settings{
      options.lock,     read_on_miss(options.on_miss), options.device,   options.takes_nearest,
      !options.certify, options.host_memory,           options.objective};
  // Callbacks run only on a thread that called kf, and the host may change its working folder.
  options.plugins = nullptr;
  options.evaluator.clear();
  options.libraries = {};  // Launches go to the host's own driver, so only that one's winners count.
  options.archive = fs::absolute(archive_path(options.archive));
  if (options.worker_path.has_parent_path()) options.worker_path = fs::absolute(options.worker_path);
  if (settings.on_miss == KernelSettings::OnMiss::tune) make_strategy(options.strategy);
  return std::make_unique<HostedKernel>(task, settings,
                                        std::make_unique<LocalWorkshop>(task, std::move(options)));
}

}  // namespace kf
