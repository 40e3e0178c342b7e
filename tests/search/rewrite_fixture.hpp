#pragma once

#include <optional>
#include <string>

#include "search/rewrite/dialogue.hpp"
#include "support/temp_folder.hpp"

namespace kf::test {

/// A CUDA kernel y = scale * x with `body` for its last line.
std::string kernel_with(const std::string& body);
/// `source` as a model would give it.
std::string whole_answer(const std::string& source);
std::string edit_answer(const std::string& search, const std::string& replacement);
/// The part of a prompt under "The kernel to work on".
std::string parent_part(const Question& question);

/// A Dialogue about a task in a folder of its own, with the test as its model and its device.
struct RewriteBench {
  explicit RewriteBench(const std::string& start_source = kernel_with("// start"),
                        const std::string& task_keys = "");

  /// Begins a new dialogue, whose starting kernel takes 100 us.
  void begin(const std::string& strategy = "", std::uint64_t seed = 0);
  /// Enters a question as the next exchange.
  Exchange ask(const Question& question);
  Exchange ask() { return ask(dialogue->next_question(std::nullopt)); }
  /// Has the dialogue read `text`; a kernel in it is given `time_us`, or fails to compile without one.
  Rewrite& answer(Exchange exchange, const std::string& text, std::optional<double> time_us = 50);

  TempFolder folder;
  Task task;
  std::optional<Candidate> start;
  PromptFiles prompts;
  const CodeSearch* code_search = nullptr;
  std::optional<Dialogue> dialogue;
  std::vector<Exchange> exchanges;
  Dialogue::Reading reading;  ///< Of the last answer.
};

}  // namespace kf::test
