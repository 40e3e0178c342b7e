#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "llm/exchange.hpp"
#include "search/rewrite/answer.hpp"
#include "search/rewrite/prompter.hpp"
#include "search/rewrite/strategy.hpp"

namespace kf {

/// The model's side of one shape's search: it chooses each question, and turns each answer into a kernel's
/// text or a reason. Its caller sends the questions, and runs and judges the kernels.
///
/// A question's context holds its plan and the text that its edits apply to, so the exchanges alone restore
/// the lineage, even where other timings would have led to other questions.
class Dialogue {
 public:
  /// Throws bad_input if the starting kernel's EVOLVE markers do not pair up.
  Dialogue(RewriteSetting setting, RewriteStrategy strategy, std::uint64_t seed);

  const Lineage& lineage() const { return lineage_; }
  const std::string& conversation() const { return conversation_; }
  bool has_blocks() const { return has_blocks_; }

  /// A kernel that no answer of this search wrote. Null if the lineage has it already.
  Rewrite* add_seed(const std::string& name, const std::string& source);
  Question next_question(std::optional<std::size_t> calls_left) const;
  /// The rewrite that an exchange, new or recalled, stands for; it is added if need be.
  Rewrite& enter(const Exchange& exchange);

  /// With neither, the rewrite is settled.
  struct Reading {
    std::optional<SourceText> kernel;   ///< Screened, and ready to be parsed and judged.
    std::optional<Question> follow_up;  ///< The model wants to see headers first.
  };
  /// `exchange` is no longer waiting.
  Reading read(Rewrite& rewrite, const Exchange& exchange);

  /// A rewrite's text, with the name and folder that it is compiled under.
  SourceText source_of(const Rewrite& rewrite) const;

 private:
  void take_kernel(Rewrite& rewrite, std::string source, const std::string& base);
  Question answer_lookups(const Rewrite& rewrite, const Exchange& exchange,
                          const std::vector<HeaderLookup>& lookups) const;

  RewriteSetting setting_;
  RewriteStrategy strategy_;
  std::uint64_t seed_;
  std::string conversation_;
  bool has_blocks_;
  Lineage lineage_;
  Prompter prompter_{setting_, lineage_};
  std::map<std::string, std::string> names_by_fingerprint_;
};

}  // namespace kf
