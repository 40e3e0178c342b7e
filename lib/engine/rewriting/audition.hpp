#pragma once

#include <optional>

#include "engine/shape_search.hpp"
#include "search/rewrite/lineage.hpp"

namespace kf {

/// Gives one rewrite its few trials, puts the best through a leader's checks (and the sanitizers, if it
/// leads), and profiles it. So the model hears of a rewrite at its best, and of its faults while it can still
/// mend them.
class Audition {
 public:
  /// `trials` counts those that the arm has had already.
  Audition(Session& session, ShapeSearch& search, Arm& arm, Rewrite& rewrite, std::size_t trials)
      : session_(session), search_(search), arm_(arm), rewrite_(rewrite), trials_(trials) {}

  Arm& arm() const { return arm_; }
  Rewrite& rewrite() const { return rewrite_; }
  bool wants_trial() const;
  std::size_t trials_owed() const { return trials_ - std::min(trials_, arm_.taken_count()); }
  /// True once it is over. The rewrite is then judged, unless `stop` or a lack of trials cut it short.
  bool advance(bool may_have_trials, const std::stop_token& stop);

 private:
  void collect_check();
  bool start_check(Entry& best, const std::stop_token& stop);
  bool start_profile(const Entry& best, const std::stop_token& stop);

  Session& session_;
  ShapeSearch& search_;
  Arm& arm_;
  Rewrite& rewrite_;
  std::size_t trials_;
  Entry* checked_ = nullptr;
  const Entry* sanitized_ = nullptr;
  std::optional<HostThread::Work<std::optional<Trial>>> check_;  ///< Yields the failure, if any.
  std::optional<HostThread::Work<std::string>> profile_;
};

/// Sets a rewrite's standing, time, knobs and default values from its arm's trials as they stand now.
void judge_rewrite(Rewrite& rewrite, const Arm& arm, ShapeSearch& search);

}  // namespace kf
