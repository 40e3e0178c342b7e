// The strategies that pay no attention to results.

#include "search/tune/hypercube.hpp"
#include "search/tune/tuner.hpp"
#include "search/tune/tuners.hpp"

namespace kf {
namespace {

class ExhaustiveTuner final : public Tuner {
 public:
  std::string_view name() const override { return "exhaustive"; }

 private:
  std::optional<Point> propose() override { return first_untried(); }
};

class RandomTuner final : public Tuner {
 public:
  std::string_view name() const override { return "random"; }

 private:
  std::optional<Point> propose() override { return random_untried(); }
};

class HypercubeTuner final : public Tuner {
 public:
  std::string_view name() const override { return "lhs"; }

 private:
  void prepare() override {
    // A budget that is unknown or huge is covered by one hypercube after another.
    const std::size_t budget = problem().budget;
    hypercube_.emplace(space(), budget == 0 ? 32 : std::min<std::size_t>(budget, 4096));
  }

  std::optional<Point> propose() override { return hypercube_->next(history(), random()); }

  std::optional<Hypercube> hypercube_;
};

}  // namespace

std::unique_ptr<SearchStrategy> make_hypercube_tuner() {
  return std::make_unique<HypercubeTuner>();
}

std::unique_ptr<SearchStrategy> make_exhaustive_tuner() {
  return std::make_unique<ExhaustiveTuner>();
}

std::unique_ptr<SearchStrategy> make_random_tuner() {
  return std::make_unique<RandomTuner>();
}

}  // namespace kf
