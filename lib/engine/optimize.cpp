#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "engine/engine.hpp"
#include "engine/final_round.hpp"
#include "engine/given_candidate.hpp"
#include "engine/hosting/winner_keeper.hpp"
#include "engine/output_folder.hpp"
#include "engine/plugins.hpp"
#include "engine/report/finished_run.hpp"
#include "engine/result.hpp"
#include "engine/rewriting/rewriter.hpp"
#include "engine/t4.hpp"
#include "engine/task_budget.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

constexpr double default_time_s = 60;
/// Kept back for the final round when there is no kernel yet to estimate it by.
constexpr double unknown_final_s = 10;

/// Searches the shapes one after another, each with an equal share of what is left, so that later ones start
/// from the earlier ones' binaries and results.
class Optimization {
 public:
  Optimization(const Task& task, const Options& options, Hooks& hooks)
      : options_(options),
        session_(task, options, hooks),
        time_s_(options.time_s || options.evaluations || !options.llm.models.empty() ? options.time_s
                                                                                     : default_time_s) {
    for (const Sizes& shape : task.shapes)
      shapes_.push_back({std::make_unique<ShapeSearch>(session_, shape)});
    if (!options.llm.models.empty()) rewriter_.emplace(session_, shapes_);
  }

  Json run(const WinnerKeeper& keeper) {
    try {
      // Every baseline comes first, so that a shape that cannot run is reported before time is spent.
      session_.progress["phase"] = "baseline";
      for (ShapeOutcome& shape : shapes_) {
        if (!options_.evaluations || trial_count() < *options_.evaluations) shape.search->begin();
      }
      for (std::size_t index = 0; index < shapes_.size(); ++index) optimize_shape(index);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::cancelled) throw;
    }
    Json result = describe_result(session_, shapes_);
    if (rewriter_) rewriter_->finish(result);
    keeper.keep(session_, shapes_, result);
    const fs::path folder = choose_output_folder(options_.out, result);
    write_t4_results(session_, shapes_, folder, result);
    write_output_folder(folder, result);
    record_finished_run(session_, shapes_, keeper.inputs(), folder, result);
    return result;
  }

 private:
  std::size_t trial_count() const {
    std::size_t count = 0;
    for (const ShapeOutcome& shape : shapes_) count += shape.search->entries().size();
    return count;
  }

  void optimize_shape(std::size_t index) {
    ShapeOutcome& shape = shapes_[index];
    ShapeSearch& search = *shape.search;
    if (search.baseline() == nullptr && !search.arms().empty()) return;
    const std::size_t shapes_left = shapes_.size() - index;
    SearchBudget budget;
    if (options_.evaluations)
      budget.trials = search.entries().size() + ((*options_.evaluations - trial_count()) / shapes_left);
    Clock::time_point end = Clock::time_point::max();
    if (time_s_) {
      const double share_s = (*time_s_ - session_.elapsed_s()) / static_cast<double>(shapes_left);
      end = after_seconds(share_s);
      // However short the time, some of it goes to the search; the checks of a winner may then overrun it.
      const double least_s = 0.3 * *time_s_ / static_cast<double>(shapes_.size());
      const double final_s =
          search.baseline() != nullptr ? final_round_seconds(session_, search) : unknown_final_s;
      budget.deadline = after_seconds(std::max(share_s - final_s, least_s));
    }
    session_.progress["phase"] = "search";
    const auto start = Clock::now();
    shape.began_s = session_.elapsed_s();
    const auto on_change = [&] { update_progress(index); };
    if (rewriter_) {
      rewriter_->search(index, budget, on_change);
    } else {
      search.run(budget, on_change);
    }
    shape.search_s = seconds_since(start);
    if (search.entries().size() == 1 && !search.is_exhausted() && Clock::now() >= budget.deadline) {
      session_.lab().warnings.add("the time ran out before a second trial finished; give a longer --time");
    }
    try {
      if (!rewriter_ || rewriter_->has_finalist(index)) shape.winner = choose_winner(session_, search, end);
    } catch (const Error& error) {
      // The other shapes' winners are not lost with this one.
      if (error.kind() != ErrorKind::bad_input || ++failed_shapes_ == shapes_.size()) throw;
      shape.error = error.what();
      session_.lab().warnings.add(fmt::format("no winner at {}: {}",
                                              describe_sizes(session_.lab().task, search.examiner().shape()),
                                              shape.error));
    }
    shape.final_s = seconds_since(start) - shape.search_s;
  }

  void update_progress(std::size_t index) {
    ShapeSearch& search = *shapes_[index].search;
    const Entry* best = search.fastest();
    const Entry* baseline = search.baseline();
    double fraction = time_s_ ? session_.elapsed_s() / *time_s_ : 0;
    if (rewriter_) fraction = std::max(fraction, rewriter_->spent_fraction());
    if (options_.evaluations)
      fraction =
          std::max(fraction, static_cast<double>(trial_count()) / static_cast<double>(*options_.evaluations));
    session_.progress.update(
        {{"shape", search.examiner().shape()},
         {"shape_index", index},
         {"shape_count", shapes_.size()},
         {"evaluations", trial_count()},
         {"fraction", std::min(fraction, 1.0)},
         {"baseline_us", baseline != nullptr ? baseline->trial.time_us : std::nullopt},
         {"best_us", best != nullptr ? best->trial.time_us : std::nullopt},
         {"knobs",
          best != nullptr ? knobs_to_json(best->arm->candidate().knobs(), best->point) : Json::object()}});
  }

  const Options& options_;
  Session session_;
  std::optional<double> time_s_;
  std::vector<ShapeOutcome> shapes_;
  std::optional<Rewriter> rewriter_;
  std::size_t failed_shapes_ = 0;
};

void check_strategy_name(const Options& options) {
  std::vector<std::string> names = strategy_names(options);
  std::ranges::move(rewrite_strategy_names(), std::back_inserter(names));
  if (!options.strategy.empty() && std::ranges::find(names, options.strategy) == names.end())
    fail_input("unknown strategy \"{}\"{}", options.strategy, suggest(options.strategy, names));
}

}  // namespace

Json optimize(const Task& task, const Options& options, Hooks& hooks) {
  check_strategy_name(options);  // An unknown name is refused before any work.
  prepare_output_folder(options.out);
  const Options prepared = prepare_rewriting(task, with_task_budget(options, task));
  const WinnerKeeper keeper(task, options);
  // What is on the include path, a model's rewrites may include too.
  const bool is_users_own = !options.candidate.empty() && options.llm.models.empty();
  const Task widened =
      is_users_own ? widen_includes(keeper.task(), options) : with_cutlass(keeper.task(), options);
  return Optimization(widened, prepared, hooks).run(keeper);
}

}  // namespace kf
