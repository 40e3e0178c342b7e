#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "kf/llm_backend.hpp"
#include "llm/model_spec.hpp"

namespace kf {

/// One of a run's models, and whether it is still worth asking.
class RosterEntry {
 public:
  std::shared_ptr<LlmBackend> backend;
  std::string name;
  std::optional<Price> price;
  std::int64_t max_tokens = default_max_tokens;
  /// Empty while it is worth asking.
  std::string why_retired;

  /// Takes note of the reply to a question that was put at `asked`, and retires the model if it must.
  void note_reply(const LlmReply& reply, Clock::time_point asked);

 private:
  int failures_ = 0;
  int unusable_answers_ = 0;
  Clock::time_point last_failure_;
};

/// The models of `specs` that can be asked, then `own`.
std::vector<RosterEntry> make_roster(const std::vector<ModelSpec>& specs,
                                     std::vector<std::shared_ptr<LlmBackend>> own, const LlmOptions& options);

}  // namespace kf
