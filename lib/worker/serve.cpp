#include "worker/serve.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "device/plugin/backend.hpp"
#include "device/plugin/profiler.hpp"
#include "kf/evaluator.hpp"
#include "worker/builder.hpp"
#include "worker/channel.hpp"
#include "worker/lifetime.hpp"
#include "worker/runner.hpp"
#include "worker/sandbox.hpp"

namespace kf {
namespace {

class Server {
 public:
  explicit Server(const WorkerSettings& settings)
      : settings_(settings), backend_(plugin::choose_backend(settings.libraries, settings.language)) {
    BackendPaths paths = backend_->paths();
    paths.readable.push_back(settings.blob_folder);
    paths.writable.push_back(settings.scratch);
    plugin::open_paths(settings.libraries, paths);
    // Under `--profiler nsys`, starting the driver connects to the tool's agent, which the sandbox forbids.
    // The host passes no such variable on, and a CUDA candidate runs no host code.
    if (settings.language == Language::cuda && environment_value("NSYS_PROFILING_SESSION_ID")) probe();
    sandbox_problem_ = enter_sandbox(paths);
    die_with_host(settings.host);
  }

  void run() {
    channel_.send({{"version", worker_version}});
    while (!runner_ || !runner_->is_spoiled()) {
      if (const std::optional<Json> message = channel_.next()) {
        if (message->is_null()) return;
        channel_.send(answer(*message));
      } else if (!channel_.receive()) {
        return;
      }
    }
  }

 private:
  Json answer(const Json& message) {
    files_.clear();
    try {
      const Json request = Json::parse(message.at("request").get<std::string>());
      Json reply;
      switch (message.at("kind").get<Job::Kind>()) {
        case Job::Kind::probe:
          reply = probe();
          break;
        case Job::Kind::build:
          reply = build(request.get<BuildJob>());
          break;
        case Job::Kind::run:
          reply = run_job(message.at("device").get<std::string>(), request.get<RunJob>());
          break;
      }
      return {{"reply", dump(reply)}, {"files", files_}, {"is_last", runner_ && runner_->is_spoiled()}};
    } catch (const Error& error) {
      // Whatever a worker cannot read or write is the machine's trouble, never the user's input.
      return {{"error", error.what()},
              {"error_kind", error.kind() == ErrorKind::bad_input ? ErrorKind::missing : error.kind()}};
    } catch (const DeviceError& error) {
      return {{"error", error.what()}, {"error_kind", ErrorKind::missing}};
    } catch (const std::exception& error) {
      return {{"error", error.what()}, {"error_kind", ErrorKind::internal}};
    }
  }

  ProbeReply probe() {
    ProbeReply reply{.sandbox_problem = sandbox_problem_};
    try {
      reply.compiler = backend_->deviceless_compiler();
      reply.devices = backend_->devices();
    } catch (const std::runtime_error& error) {
      reply.problem = error.what();
    }
    return reply;
  }

  BuildOutput build(const BuildJob& job) {
    if (!compiler_) {
      // Compilers fill every core, and the worker that feeds a GPU must not wait for one.
      if (!job.request.device.is_cpu) ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + 5);
      compiler_ = backend_->make_compiler(settings_.scratch);
    }
    report_crashes();
    BuildOutput output = run_build(*compiler_, job, settings_.blob_folder, settings_.scratch);
    if (output.ok) write_file(settings_.scratch / files_.emplace_back("binary"), output.binary);
    return output;
  }

  RunReply run_job(const std::string& device_id, const RunJob& job) {
    if (!runner_) {
      const auto blob = [&](const std::string& hash) {
        return hash.empty() ? "" : read_file(settings_.blob_folder / hash);
      };
      auto bench =
          std::make_unique<Bench>(backend_->open(device_id, blob(job.support)), blob(job.harness),
                                  settings_.blob_folder, [this](std::string_view name, double limit_s) {
                                    report_crashes();
                                    channel_.send({{"step", name}, {"limit_s", limit_s}});
                                  });
      if (const std::string& library = settings_.libraries.profiler; !library.empty())
        bench->outside_profilers.push_back(plugin::make_profiler(library));
      runner_.emplace(std::move(bench));
    }
    return runner_->run(job, settings_.scratch, files_);
  }

  const WorkerSettings& settings_;
  Channel channel_{Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0))};
  std::unique_ptr<Backend> backend_;
  std::string sandbox_problem_;
  std::unique_ptr<Compiler> compiler_;
  std::optional<Runner> runner_;
  std::vector<std::string> files_;
};

}  // namespace

void serve(const WorkerSettings& settings) {
  Server(settings).run();
}

}  // namespace kf
