#pragma once

#include <memory>
#include <optional>

#include "base/clock.hpp"
#include "engine/devices.hpp"
#include "engine/hooks.hpp"
#include "engine/host_thread.hpp"
#include "evaluate/examiner.hpp"

namespace kf {

/// All that one call of optimize or check sets up: workers, a device, the archive and the task's references.
class Session {
 public:
  /// `language` is that of a candidate to be checked, if there is one.
  Session(const Task& task, const Options& options, Hooks& hooks, std::optional<Language> language = {});

  const Lab& lab() const { return *lab_; }
  Builder& builder() { return *builder_; }
  HostThread& host() { return host_; }
  const Options& options() const { return options_; }
  const std::optional<Candidate>& starting_kernel() const { return start_; }
  const std::string& sandbox_problem() const { return sandbox_problem_; }
  /// "kernel", "operation", "files", "command", "callback" or "starting kernel".
  std::string reference_kind() const;
  double elapsed_s() const { return seconds_since(started_); }

  std::stop_token wind_down() const { return hooks_.cancellation.wind_down.get_token(); }
  std::stop_token abandon() const { return hooks_.cancellation.abandon.get_token(); }

  std::unique_ptr<Examiner> make_examiner(const Sizes& shape);

  /// What the progress callback is told next. Only the calling thread may touch it.
  Json progress{{"format", 1}, {"phase", "starting"}};

 private:
  void report_progress();
  void find_references();
  Variant default_variant(const Candidate& candidate, const Instance& instance);

  const Task& task_;
  const Options& options_;
  Hooks& hooks_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_report_;
  Json last_phase_;
  HostThread host_{[this] { report_progress(); }};
  Warnings warnings_;
  Workload workload_;
  std::optional<Candidate> start_, reference_, setup_;
  std::string sandbox_problem_;
  std::unique_ptr<Evaluator> evaluator_;
  std::unique_ptr<Backend> backend_;
  std::optional<Archive> archive_;
  std::optional<Lab> lab_;
  std::optional<Builder> builder_;
  std::unique_ptr<ExternalReference> external_;
};

}  // namespace kf
