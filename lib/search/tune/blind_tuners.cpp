// The strategies that pay no attention to results.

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

}  // namespace

std::unique_ptr<SearchStrategy> make_exhaustive_tuner() {
  return std::make_unique<ExhaustiveTuner>();
}

std::unique_ptr<SearchStrategy> make_random_tuner() {
  return std::make_unique<RandomTuner>();
}

}  // namespace kf
