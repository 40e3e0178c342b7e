#pragma once

#include <optional>
#include <string>

#include "task/candidate.hpp"

namespace kf {

/// What a model's text may not do, though a user's kernel may.
struct ScreeningRules {
  const Task& task;
  const std::optional<Candidate>& start;  ///< Whatever it does, a rewrite may do too.
  bool forbids_approximations = false;
  bool runs_on_host = false;  ///< The device is a CPU, so the kernel is native code in the worker.
};

/// The first rule that `source` breaks. Call it before Candidate::parse, which reads what the text includes:
/// a compiler's message could carry any of the user's files to the model.
std::optional<std::string> screen_rewrite(const SourceText& source, const ScreeningRules& rules);

}  // namespace kf
