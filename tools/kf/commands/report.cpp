#include <fmt/format.h>

#include "flags.hpp"
#include "library.hpp"
#include "text.hpp"

namespace kf::cli {
namespace {

std::string summarize_report(const Invocation& /*invocation*/, const Json& result) {
  return fmt::format("The report of {}, with {}, is {}\n", text_of(result["task"]),
                     counted(result["trials"], "trial"), text_of(result["report"]));
}

}  // namespace

Command report_command() {
  return {"report",
          "Write a page that shows why the winner won",
          {{"SOURCE", "A folder that kf optimize --out wrote, its saved --json result, or a task file"}},
          {{"out", "FILE", "The page, or its folder (default: report.html in the SOURCE folder, else here)"},
           {"device", "NAME", "Only the devices whose name holds this"},
           archive_flag},
          {{"From the archive, also after a run that was killed", "kf report softmax.json"},
           {"From what kf optimize --out tuned wrote", "kf report tuned --out softmax.html"}},
          execute_on_operand<kf_report>,
          summarize_report};
}

}  // namespace kf::cli
