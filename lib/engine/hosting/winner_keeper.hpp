#pragma once

#include "engine/result.hpp"
#include "runtime/lock/fingerprint.hpp"

namespace kf {

/// Leaves a run's winners where kf_kernel and kf export find them: in the archive, and in the lock if the
/// options name one.
class WinnerKeeper {
 public:
  /// Throws bad_input, before any time is spent, for a lock that cannot be read or written.
  WinnerKeeper(const Task& task, const Options& options);

  /// The task, with the sizes that hosts have missed as further shapes if the options ask for that.
  const Task& task() const { return task_; }
  const Fingerprint& inputs() const { return inputs_; }
  /// Adds "lock" to `result`. A failure to write becomes a warning there, so that the result is not lost.
  void keep(Session& session, std::vector<ShapeOutcome>& shapes, Json& result) const;

 private:
  void add_missed_shapes();
  /// Null if another run changed these shapes' winners meanwhile, in which case nothing was written.
  Json keep_in_lock(Session& session, const std::vector<const ShapeOutcome*>& settled, bool start_failed,
                    Json& warnings) const;

  Task task_;
  const Options& options_;
  Fingerprint inputs_;  ///< As they were before the search.
};

}  // namespace kf
