#pragma once

#include <vector>

#include "command.hpp"

namespace kf::cli {

inline constexpr Flag cutlass_flag{"cutlass", "DIR",
                                   "CUTLASS and CuTe headers that kernels may include, and a model may read"};

/// `flags`, and those about language models.
inline std::vector<Flag> with_model_flags(std::vector<Flag> flags) {
  flags.insert(
      flags.end(),
      {{"model", "SPEC",
        "Rewrite the kernel with openai:NAME, anthropic:NAME, command:PROGRAM, folder:DIR or replay:DIR; may "
        "be repeated",
        true},
       {"model-url", "URL", "The server, such as http://localhost:8080/v1 (default: the provider's)"},
       {"model-calls", "N", "The most answers, those from the archive included"},
       {"model-tokens", "N", "The most tokens, input and output together"},
       {"model-cost", "DOLLARS", "The most money; needs --model-price"},
       {"model-price", "IN/OUT", "Dollars per million input and output tokens, such as 3/15"},
       {"model-parallel", "N", "Questions open at once (default 4)"},
       {"model-wait", "TIME", "For an answer in a folder, before the run stops as waiting (default 3s)"},
       {"model-timeout", "TIME", "The longest silence of a server or a command (default 10m)"},
       {"notes", "PATH", "A document, or a folder of them, to quote to the model; may be repeated", true},
       cutlass_flag,
       {"prompts", "DIR", "Prompt files that replace the built-in ones; an empty folder is filled with them"},
       {"rewrite-trials", "N", "Knob values to try for each rewrite (default 12)"}});
  return flags;
}

}  // namespace kf::cli
