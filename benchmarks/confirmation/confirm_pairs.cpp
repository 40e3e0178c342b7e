// Repeats the confirmation that crowns a winner, with a task's default knob values as the candidate and its
// last ones as the baseline. With one value for each knob, that is a kernel against itself.
#include <cstdio>

#include "engine/session.hpp"

int main(int count, char** words) {
  try {
    if (count != 3) kf::fail_input("usage: kf_confirm_pairs TASK REPEATS");
    const kf::Task task = kf::load_task(words[1]);
    const kf::Options options;
    kf::Hooks hooks;
    kf::Session session(task, options, hooks);
    const auto examiner = session.make_examiner(task.shapes.front());
    const kf::Variant candidate = examiner->runner().references().start.value();
    kf::Variant baseline = candidate;
    for (std::size_t knob = 0; knob < baseline.point.size(); ++knob) {
      baseline.point[knob] = baseline.candidate.knobs()[knob].values.size() - 1;
    }
    for (int repeat = std::stoi(words[2]); repeat > 0; --repeat) {
      const kf::Confirmation outcome = examiner->confirm(candidate, baseline, 20, {});
      if (!outcome.baseline_us)
        kf::fail_missing("no confirmation: {}{}", outcome.run.reason, outcome.run.reply.reason);
      std::puts(kf::dump({{"device", session.lab().device.name},
                          {"crowned", outcome.is_faster()},
                          {"time_us", outcome.candidate_us},
                          {"speedup", *outcome.baseline_us / *outcome.candidate_us},
                          {"speedup_low", outcome.speedup_low}})
                    .c_str());
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
