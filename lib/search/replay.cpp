#include "search/replay.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <deque>
#include <numeric>

#include "base/error.hpp"
#include "search/measured/space_file.hpp"

namespace kf {
namespace {

double thread_cpu_ms() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e3 * static_cast<double>(now.tv_sec) + 1e-6 * static_cast<double>(now.tv_nsec);
}

Prior read_prior(const std::filesystem::path& path, const Space& space) {
  const MeasuredSpace measured = read_space_file(path);
  if (std::ranges::find_first_of(measured.knobs(), space.knobs(), {}, &Knob::name, &Knob::name) ==
          measured.knobs().end() &&
      !space.knobs().empty()) {
    fail_input("{}: its header shares no knob with the space, so it cannot serve as a prior", path.string());
  }
  return measured.as_prior();
}

struct ReplayRun {
  std::size_t evaluations = 0;
  std::size_t failures = 0;
  std::optional<double> best_us;
  double cpu_ms = 0;
};

ReplayRun run_once(const ReplayRequest& request, const MeasuredSpace& space, SearchProblem problem) {
  ReplayRun run;
  const double started_ms = thread_cpu_ms();
  const std::unique_ptr<SearchStrategy> strategy = request.make_strategy(request.strategy);
  strategy->start(std::move(problem));
  std::deque<Point> running;
  while (true) {
    const std::size_t room =
        std::min(request.parallel, request.evaluations - run.evaluations) - running.size();
    for (Proposal& proposal : strategy->ask(room)) running.push_back(std::move(proposal.point));
    if (running.empty()) break;
    const Observation& result = space.measure(running.front());
    running.pop_front();
    strategy->tell(result);
    ++run.evaluations;
    if (!result.time_us) {
      ++run.failures;
    } else if (!run.best_us || *result.time_us < *run.best_us) {
      run.best_us = result.time_us;
    }
  }
  run.cpu_ms = thread_cpu_ms() - started_ms;
  return run;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::optional<double> standard_error_of(const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size() * (values.size() - 1)));
}

}  // namespace

Json replay(const ReplayRequest& request) {
  if (request.evaluations == 0) fail_input("evaluations must be at least 1");
  if (request.seeds == 0) fail_input("seeds must be at least 1");
  if (request.parallel == 0) fail_input("parallel must be at least 1");
  const std::string strategy(request.make_strategy(request.strategy)->name());
  std::vector<std::string> left_out;
  const MeasuredSpace space = read_space_file(request.space, &left_out);
  const std::optional<double> optimum_us = space.optimum_us();
  if (!optimum_us) fail_input("{}: no line has a time, so there is no optimum", request.space.string());
  SearchProblem problem{.space = &space, .budget = request.evaluations};
  for (const std::filesystem::path& path : request.priors) problem.priors.push_back(read_prior(path, space));

  std::vector<double> fractions;
  ReplayRun total;
  for (std::size_t index = 0; index < request.seeds; ++index) {
    problem.seed = request.first_seed + index;
    const ReplayRun run = run_once(request, space, problem);
    fractions.push_back(run.best_us ? *optimum_us / *run.best_us : 0);
    total.evaluations += run.evaluations;
    total.failures += run.failures;
    total.cpu_ms += run.cpu_ms;
  }
  const auto evaluations = static_cast<double>(total.evaluations);
  return {{"format", 1},
          {"space", request.space.string()},
          {"points", static_cast<std::size_t>(space.size().valid)},
          {"columns_left_out", left_out},
          {"optimum_us", *optimum_us},
          {"strategy", strategy},
          {"evaluations", total.evaluations / request.seeds},
          {"seeds", request.seeds},
          {"fraction_of_optimum", mean_of(fractions)},
          {"standard_error", standard_error_of(fractions)},
          {"failed_fraction", static_cast<double>(total.failures) / evaluations},
          {"proposal_ms", total.cpu_ms / evaluations},
          {"fraction_by_seed", fractions}};
}

}  // namespace kf
