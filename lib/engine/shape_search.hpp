#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <memory>
#include <optional>

#include "engine/arm.hpp"

namespace kf {

struct Entry {
  Variant variant() const { return {arm->candidate(), point}; }

  Arm* arm = nullptr;
  Point point;
  Trial trial;
  bool is_cached = false;
};

struct SearchBudget {
  std::optional<std::size_t> trials;  ///< The baseline and archived trials count.
  Clock::time_point deadline = Clock::time_point::max();
};

/// The search of one shape: it keeps the workers busy with its arms' proposals, and holds every trial.
class ShapeSearch {
 public:
  ShapeSearch(Session& session, const Sizes& shape);

  /// Checks the reference and runs the first trial. Throws bad_input if the task cannot be tuned.
  void begin();
  /// `on_change` is called after each trial.
  void run(const SearchBudget& budget, const std::function<void()>& on_change);
  /// A stricter check has failed a trial that had passed.
  void overturn(Entry& entry, const Trial& trial);

  Examiner& examiner() { return *examiner_; }
  std::deque<Entry>& entries() { return entries_; }
  /// The starting kernel's trial, or without one the first that is correct. Null before `begin`.
  Entry* baseline();
  const Entry* fastest() const;
  bool is_exhausted() const;

 private:
  struct Running {
    Arm* arm;
    Point point;
    HostThread::Work<Trial> work;
  };

  void refuse_broken_start(const Trial& trial) const;
  Trial evaluate(const Arm& arm, const Point& point, const std::stop_token& stop);
  void add(Entry entry);
  void resume(std::optional<std::size_t> most);
  Arm* choose_arm() const;
  void launch_more(const SearchBudget& budget, const std::stop_token& stop);
  void collect_finished(std::exception_ptr& failure);

  Session& session_;
  std::unique_ptr<Examiner> examiner_;
  std::vector<std::unique_ptr<Arm>> arms_;
  std::deque<Entry> entries_;
  std::list<Running> running_;
  /// The best time that has passed a leader's checks; 0 while there is none.
  std::atomic<double> leader_us_ = 0;
};

}  // namespace kf
