#pragma once

#include <string>

#include "kf/llm_backend.hpp"
#include "search/rewrite/lineage.hpp"
#include "search/rewrite/prompt_files.hpp"
#include "search/rewrite/screening.hpp"

namespace kf {

class CodeSearch;
class Retrieval;

/// What the search for one shape's rewrites works with. It refers to things that outlive the search.
struct RewriteSetting {
  ScreeningRules rules;
  Sizes shape;
  DeviceInfo device;
  const PromptFiles& prompts;
  const Retrieval* retrieval = nullptr;
  const CodeSearch* code_search = nullptr;
  std::size_t trials_per_rewrite = 0;
};

/// Turns a plan into a prompt.
class Prompter {
 public:
  Prompter(const RewriteSetting& setting, const Lineage& lineage);

  LlmPrompt prompt_for(const RewritePlan& plan) const;
  /// The text of a version of the advice; null is the first.
  std::string advice_text(const Rewrite* version) const;

 private:
  enum class Detail : std::uint8_t { contrast, full };

  std::string show_kernel(const Rewrite* kernel, Detail detail) const;
  std::string find_notes(const Rewrite* parent) const;

  const RewriteSetting& setting_;
  const Lineage& lineage_;
  std::string system_;
};

/// A short memory of the search: what each answer tried, how that went, and the lessons that the model drew.
std::string recount_history(const Lineage& lineage);

}  // namespace kf
