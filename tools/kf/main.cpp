#include <CLI/CLI.hpp>
#include <algorithm>
#include <string_view>

#include "commands.hpp"
#include "kf/kf.h"

namespace kf::cli {
namespace {

struct Flag {
  const char* name;
  const char* value;
  const char* help;
};

constexpr Flag device_flag{"device", "D",
                           "cuda:0, opencl:1, gpu, cpu, ... (default: the first GPU, else a CPU)"};
constexpr Flag strategy_flag{"strategy", "NAME", "How knob values are picked; an unknown name lists them"};
constexpr Flag seed_flag{"seed", "N", "Of the strategy (default 0)"};

void add_flags(CLI::App& command, Invocation& invocation, std::initializer_list<Flag> flags) {
  for (const Flag& flag : flags) {
    const auto store = [&invocation, name = flag.name](const std::string& value) {
      invocation.options[name] = value;
    };
    CLI::Option* option =
        command.add_option_function<std::string>(std::string("--") + flag.name, store, flag.help);
    option->type_name(flag.value)->take_last();
    if (*flag.help == '\0') option->group("");
  }
}

void add_run_flags(CLI::App& command, Invocation& invocation) {
  add_flags(command, invocation,
            {device_flag,
             {"archive", "FILE", "Where trials are kept (default: $KF_ARCHIVE, else in the cache folder)"},
             {"out", "DIR", "Write the winners' source, certificate.json and result.json here"},
             {"trial-timeout", "TIME", "For one run of a kernel (default 10s)"},
             {"compile-timeout", "TIME", "For one compile (default 120s)"},
             {"jobs", "N", "Compiles at once (default: the available cores)"}});
}

void define_commands(CLI::App& app, Invocation& invocation) {
  const auto add_command = [&](const char* name, const char* help, const char* subject,
                               const char* subject_help) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help);
    if (subject != nullptr) command.add_option(subject, invocation.subject, subject_help)->required();
    command.add_flag("--json", invocation.json, "Print one JSON document");
    command.callback([&invocation, name] { invocation.command = name; });
    return command;
  };
  const char* task_help = "A task file or a T1 file";

  CLI::App& optimize =
      add_command("optimize", "Find a faster kernel that still gives the right answer", "TASK", task_help);
  add_flags(
      optimize, invocation,
      {{"time", "TIME", "For the whole run, such as 90s or 5m (default 60s, unless --evaluations is given)"},
       {"evaluations", "N", "The most trials, those from the archive included"},
       strategy_flag,
       seed_flag,
       // The library refuses these by name.
       {"model", "", ""},
       {"model-url", "", ""},
       {"fleet", "", ""},
       {"lock", "", ""},
       {"objective", "", ""}});
  add_run_flags(optimize, invocation);
  optimize.add_flag("--no-certify", invocation.no_certify,
                    "Skip the winner's fresh cases and sanitizers, for experiments");
  optimize.footer("Example: kf optimize softmax.json --time 30s --out tuned");

  CLI::App& check =
      add_command("check", "Give one candidate every check that a winner gets", "TASK", task_help);
  check.add_option("CANDIDATE", invocation.candidate, "A kernel file with its //kf lines")->required();
  add_run_flags(check, invocation);
  add_flags(check, invocation,
            {{"check-seed", "N", "The same N gives the same cases (default: fresh ones)"}});
  check.footer("Exits with 1 for any verdict but correct. Example: kf check softmax.json rewritten.cu");

  add_flags(add_command("space", "Count the knob combinations that pass every require", "TASK", task_help),
            invocation, {device_flag});

  CLI::App& replay = add_command("replay", "Score a strategy on a measured space", "SPACE",
                                 "A CSV file: knobs, then time_ms");
  add_flags(replay, invocation,
            {{"evaluations", "N", "Trials in each search (default 100)"},
             {"seeds", "N", "Searches to average (default 20)"},
             strategy_flag,
             seed_flag,
             {"parallel", "N", "Trials in flight (default 1)"}});
  replay.add_option("--prior", invocation.priors, "Another measured space to learn from; may be repeated")
      ->allow_extra_args(false);

  add_flags(add_command("init", "Draft a task from a kernel's signature", "KERNEL", "A .cu or .cl file"),
            invocation,
            {{"out", "FILE", "Write the task here (default: print one that belongs beside the kernel)"},
             {"kernel", "NAME", "Which of the file's kernels (default: the first)"}});
  add_command("devices", "Show what can be used here, and why the rest cannot", nullptr, nullptr);
}

int parse_and_run(int count, char** words) {
  const bool json = std::find(words, words + count, std::string_view("--json")) != words + count;
  for (const std::string later : {"profile", "export", "serve", "report", "mcp"}) {
    if (count > 1 && words[1] == later)
      return report_error(KF_BAD_INPUT, "this version of kf does not offer `kf " + later + "` yet", json);
  }
  CLI::App app("kf makes a GPU kernel faster and checks that it is still right.", "kf");
  app.set_version_flag("--version", std::string("kf ") + kf_version());
  app.require_subcommand(0, 1);
  Invocation invocation;
  app.add_flag("--json", invocation.json)->group("");
  define_commands(app, invocation);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return report_error(KF_BAD_INPUT, std::string(error.what()) + "; see --help", json);
  }
  if (invocation.command.empty())
    return report_error(KF_BAD_INPUT, "a command is needed\n" + app.help(), json);
  return run(invocation);
}

}  // namespace
}  // namespace kf::cli

int main(int count, char** words) {
  try {
    return kf::cli::parse_and_run(count, words);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kf: error: %s\n", error.what());
    return KF_INTERNAL;
  }
}
