#include <CLI/CLI.hpp>
#include <algorithm>
#include <string_view>

#include "command.hpp"
#include "fleet_flags.hpp"
#include "kf/kf.h"

namespace kf::cli {
namespace {

void add_flag(CLI::App& parser, const Flag& flag, Json& options) {
  const std::string name = std::string("--") + flag.name;
  const auto store = [&options, key = flag.name](const auto& value) { options[key] = value; };
  if (flag.value == nullptr) {
    parser.add_flag_callback(name, [store] { store(true); }, flag.help);
  } else if (flag.repeats) {
    parser.add_option_function<std::vector<std::string>>(name, store, flag.help)
        ->type_name(flag.value)
        ->allow_extra_args(false);
  } else {
    parser.add_option_function<std::string>(name, store, flag.help)->type_name(flag.value)->take_last();
  }
}

void add_command(CLI::App& app, const Command& command, Invocation& invocation) {
  CLI::App& parser = *app.add_subcommand(command.name, command.help);
  invocation.operands.resize(command.operands.size());
  for (std::size_t index = 0; index < command.operands.size(); ++index) {
    const Operand& operand = command.operands[index];
    parser.add_option(operand.name, invocation.operands[index], operand.help)->required(!operand.is_optional);
  }
  parser.add_flag("--json")->description("Print one JSON document");
  for (const Flag& flag : command.flags) add_flag(parser, flag, invocation.options);
  parser.footer(command.footer);
}

int parse_and_run(int count, char** words) {
  const bool json = std::find(words, words + count, std::string_view("--json")) != words + count;
  CLI::App app("kf makes a GPU kernel faster and checks that it is still right.", "kf");
  app.set_version_flag("--version", std::string("kf ") + kf_version());
  app.require_subcommand(0, 1);
  app.add_flag("--json")->group("");
  const std::vector<Command> commands = all_commands();
  std::vector<Invocation> invocations(commands.size(), {.json = json});
  for (std::size_t index = 0; index < commands.size(); ++index)
    add_command(app, commands[index], invocations[index]);
  try {
    const std::vector<std::string> line = take_command_line(count, words);
    app.parse(std::vector(line.rbegin(), line.rend() - std::min(count, 1)));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return report_error(KF_BAD_INPUT, without_passwords(error.what()) + "; see --help", json);
  }
  for (std::size_t index = 0; index < commands.size(); ++index) {
    if (app.got_subcommand(commands[index].name)) return run(commands[index], invocations[index]);
  }
  return report_error(KF_BAD_INPUT, "a command is needed\n" + app.help(), json);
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
