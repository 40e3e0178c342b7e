#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/rewriting/audition.hpp"
#include "llm/models.hpp"
#include "search/rewrite/dialogue.hpp"

namespace kf {

/// A rewrite that did well at another shape.
struct CarriedKernel {
  std::string name;
  SourceText source;
};

/// The rewriting of one shape. Model calls, compiles and trials all run beside each other; only this class's
/// own bookkeeping runs on the calling thread.
class Evolution final : private SearchDirector {
 public:
  /// Recalls what earlier runs asked, so that it counts towards the budgets at once.
  Evolution(Session& session, ShapeSearch& search, Models& models, RewriteSetting setting);

  /// Tunes the kernels at hand, has them rewritten, and tunes the best rewrites further. No question is
  /// opened once `model_share` of the models' budget is spent.
  void run(const SearchBudget& budget, double model_share, const std::vector<CarriedKernel>& carried,
           const std::function<void()>& on_change);
  /// Brings each rewrite's record up to date with its trials, here and in the archive.
  void restate();

  /// Whether it ended for want of answers that may yet come.
  bool is_waiting() const { return !waiting_.empty(); }
  const Lineage& lineage() const { return dialogue_.lineage(); }
  std::vector<CarriedKernel> best_rewrites() const;
  /// An entry for each rewrite, in the order asked.
  Json describe() const;

 private:
  struct Call {
    Rewrite* rewrite;
    HostThread::Work<Exchange> work;
  };
  /// Parsing reads the headers, and a library's take seconds.
  struct Parsing {
    Rewrite* rewrite;
    HostThread::Work<Candidate> work;
  };
  struct Evidence {
    std::optional<Exchange> exchange;  ///< The latest. A seed has none.
    Arm* arm = nullptr;
  };

  void advance(const std::stop_token& stop) override;
  Arm* choose_arm() override;
  bool is_busy() const override { return !calls_.empty() || !parsings_.empty() || !auditions_.empty(); }

  void tune_kernels_at_hand(const std::function<void()>& on_change);
  void warn_of_short_time() const;
  void add_seeds(const std::vector<CarriedKernel>& carried);
  void take_recalled(const std::stop_token& stop);
  void call(Rewrite& rewrite, Exchange exchange, const std::stop_token& stop);
  void collect_replies(const std::stop_token& stop);
  void take_reply(Rewrite& rewrite, Exchange exchange, const std::stop_token& stop);
  void parse(Rewrite& rewrite, SourceText source);
  void begin_auditions();
  void advance_auditions(const std::stop_token& stop);
  void settle(Rewrite& rewrite);
  bool may_ask() const;
  void ask_more(const std::stop_token& stop);
  void limit_further_tuning(const Rewrite& rewrite);
  Json describe(const Rewrite& rewrite) const;
  void store(const Rewrite& rewrite) const;

  Session& session_;
  ShapeSearch& search_;
  Models& models_;
  Dialogue dialogue_;
  std::vector<Exchange> recalled_;
  SearchBudget budget_;
  double model_share_ = 1;
  std::size_t trials_per_rewrite_;
  std::map<Rewrite*, Evidence, std::less<>> evidence_;
  std::list<Call> calls_;
  std::vector<Rewrite*> waiting_;
  std::list<Parsing> parsings_;
  std::list<Audition> auditions_;
  /// What earlier runs left is judged before anything new is asked, so that the next prompts know of all of
  /// it.
  bool is_catching_up_ = true;
  bool has_news_ = true;  ///< Something was answered or judged since the models were last tried.
  std::size_t unusable_in_a_row_ = 0;
};

}  // namespace kf
