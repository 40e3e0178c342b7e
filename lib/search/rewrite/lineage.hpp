#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "search/rewrite/behaviour.hpp"
#include "task/verdict.hpp"

namespace kf {

/// What the model is asked for. A seed was not asked for: it is the starting kernel, a template or another
/// shape's best.
enum class Step : std::uint8_t { seed, draft, rewrite, edit, crossover, repair, advice };
constexpr std::array<std::string_view, 7> step_names{"seed",      "draft",  "rewrite", "edit",
                                                     "crossover", "repair", "advice"};

constexpr std::string_view to_string(Step step) {
  return step_names.at(static_cast<std::size_t>(step));
}

enum class Standing : std::uint8_t {
  pending,   ///< Not answered yet, or not judged yet.
  unusable,  ///< No new kernel came of the answer.
  failed,
  correct,  ///< Of advice: it was taken up.
};

struct Rewrite;

/// A strategy's choice of what to ask next.
struct RewritePlan {
  Step step = Step::draft;
  const Rewrite* parent = nullptr;
  const Rewrite* partner = nullptr;  ///< Of a crossover.
  const Rewrite* advice = nullptr;   ///< Null for the advice that the run began with.
  int island = 0;
  Cell hints{};  ///< On each axis: 1 to move up, -1 down, 0 for no hint.
};

/// One question to the model, and what came of it.
struct Rewrite {
  bool is_kernel() const { return plan.step != Step::advice; }
  bool is_answer() const { return is_kernel() && plan.step != Step::seed; }
  bool works() const { return is_kernel() && standing == Standing::correct; }
  /// "pending", "unusable", or the verdict.
  std::string_view outcome() const;
  /// The nearest ancestor that works.
  const Rewrite* working_ancestor() const;
  /// Whether it works, and clearly beats that ancestor if there is one.
  bool is_gain() const;
  /// The children that were judged and are no gain.
  std::size_t fruitless_children() const;
  /// How many repairs in a row led here.
  int repairs() const;

  std::string name;
  RewritePlan plan;
  std::vector<const Rewrite*> children;
  Standing standing = Standing::pending;
  Verdict verdict = Verdict::invalid;
  std::string reason;
  std::string idea, lesson;  ///< In the model's words.
  std::string source;        ///< Once it works, its default knobs are its best.
  Cell cell{};
  double time_us = 0;  ///< At its best knobs, if it works.
  std::string knobs;
  std::string trials;    ///< A line for each of the most telling knob values.
  std::string findings;  ///< The profiler's, in plain words.
};

/// Every rewrite of one shape, in the order asked. Strategies keep nothing else, so a search resumes from
/// this alone.
class Lineage {
 public:
  Lineage() = default;
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;

  /// The reference stays valid.
  Rewrite& add(std::string name, const RewritePlan& plan);
  Rewrite* find(std::string_view name);
  const std::deque<Rewrite>& all() const { return rewrites_; }

  std::vector<const Rewrite*> working() const;
  const Rewrite* fastest() const;
  /// The logarithm of the speedup over the first kernel that works.
  double fitness(const Rewrite& rewrite) const;
  /// What an answer was worth, from 0 (nothing) to 1 (faster than all that was asked before it).
  double worth(const Rewrite& rewrite) const;

 private:
  std::deque<Rewrite> rewrites_;
  std::map<std::string, Rewrite*, std::less<>> by_name_;
};

}  // namespace kf
