#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>
#include <functional>
#include <optional>

#include "archive/archive.hpp"
#include "base/environment.hpp"
#include "llm/models.hpp"
#include "support/temp_folder.hpp"

namespace kf::test {

using Catch::Matchers::ContainsSubstring;

inline const std::string talk = "twice-0123abcd";
inline const std::string fenced_answer = "```c\nkernel\n```\n";

inline Question question(const std::string& text = "Make it faster.", const std::string& context = "parent") {
  return {talk, "rewrite", {"You write kernels.", {{LlmMessage::Role::user, text}}}, context};
}

class FakeModel final : public LlmBackend {
 public:
  using Script = std::function<LlmReply(const LlmRequest&, const std::stop_token&)>;
  FakeModel(std::string name, Script script) : name_(std::move(name)), script_(std::move(script)) {}
  std::string name() const override { return name_; }
  LlmReply complete(const LlmRequest& request, const std::stop_token& stop) override {
    return script_(request, stop);
  }

 private:
  std::string name_;
  Script script_;
};

inline std::shared_ptr<LlmBackend> model_that_gives(const LlmReply& reply, const std::string& name = "fake") {
  return std::make_shared<FakeModel>(
      name, [reply](const auto& /*request*/, const auto& /*stop*/) { return reply; });
}

/// One run's models, on an archive that may outlive them.
struct ModelRun {
  ModelRun(const fs::path& archive_file, const LlmOptions& options,
           std::vector<std::shared_ptr<LlmBackend>> own = {})
      : archive(archive_file, warnings), models(options, archive, warnings, std::move(own)) {}

  Exchange ask(const Question& asked = question()) { return models.complete(models.open(asked).value(), {}); }
  std::string all_warnings() const { return dump(warnings.all()); }

  Warnings warnings;
  Archive archive;
  Models models;
};

/// Sets a variable, or with null unsets it, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name), before_(environment_value(name)) {
    set(value);
  }
  ~ScopedVariable() { set(before_ ? before_->c_str() : nullptr); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  void set(const char* value) const { value != nullptr ? ::setenv(name_, value, 1) : ::unsetenv(name_); }

  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace kf::test
