#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace kf::cli {

using Json = nlohmann::ordered_json;

struct Operand {
  const char* name;
  const char* help;
  bool is_optional = false;
};

struct Flag {
  const char* name;
  const char* value;  ///< What the help calls its value. Null for a switch.
  const char* help;
  bool repeats = false;  ///< Its values become a list.
};

/// A parsed command line. The library checks the options' values, so that C callers get the same messages.
struct Invocation {
  std::vector<std::string> operands;  ///< One for each of the command's; empty if it was left out.
  Json options = Json::object();
  bool json = false;
};

struct Command {
  const char* name;
  const char* help;
  std::vector<Operand> operands;
  std::vector<Flag> flags;
  const char* footer;
  /// Returns what --json prints, or null if there is nothing to print. Throws Failure.
  Json (*execute)(const Invocation&);
  /// The result for a person to read.
  std::string (*summarize)(const Invocation&, const Json& result);
  int (*exit_status)(const Json& result) = nullptr;
};

inline constexpr Operand task_operand{"TASK", "A task file or a T1 file"};
inline constexpr Flag device_flag{"device", "D",
                                  "cuda:0, opencl:1, gpu, cpu, ... (default: the first GPU, else a CPU)"};
inline constexpr Flag archive_flag{"archive", "FILE",
                                   "Where trials are kept (default: $KF_ARCHIVE, else in the cache folder)"};
inline constexpr Flag strategy_flag{"strategy", "NAME",
                                    "How knob values are picked; an unknown name lists them"};
inline constexpr Flag seed_flag{"seed", "N", "Of the strategy (default 0)"};

/// `flags`, and those of every command that runs kernels.
std::vector<Flag> with_run_flags(std::vector<Flag> flags);

/// In the order that --help lists them.
std::vector<Command> all_commands();

/// Returns the exit status.
int run(const Command& command, const Invocation& invocation);
/// Tells the user, in JSON too if that was asked for, and returns `status`.
int report_error(int status, const std::string& message, bool json);

}  // namespace kf::cli
