// Does all that a search does before its first trials: reads the task, builds its space, starts the default
// strategy and asks it for a trial for each of 16 compilers. Prints the count of valid points.

#include <fmt/format.h>

#include <span>

#include "search/strategies.hpp"
#include "task/candidate.hpp"

int main(int count, char** words) try {
  constexpr std::size_t compilers = 16;
  const kf::Task task = kf::load_task(std::span(words, count).back());
  const auto space =
      kf::Candidate::parse(task.kernel.value(), task).space(kf::instantiate(task, task.shapes[0]), {});
  const auto strategy = kf::make_strategy("");
  strategy->start({.space = space.get()});
  if (strategy->ask(compilers).empty()) return 1;
  fmt::print("{}\n", space->size().valid);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
