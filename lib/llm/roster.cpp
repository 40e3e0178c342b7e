#include "llm/roster.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "llm/backends.hpp"
#include "llm/secrets.hpp"

namespace kf {

void RosterEntry::note_reply(const LlmReply& reply, Clock::time_point asked) {
  constexpr int most_failures = 3;
  constexpr int most_unusable_answers = 10;
  if (reply.outcome != LlmOutcome::failed) {
    failures_ = 0;
    unusable_answers_ = reply.outcome == LlmOutcome::unusable ? unusable_answers_ + 1 : 0;
  } else if (asked >= last_failure_) {
    // One outage fails every call that is open, and counts once.
    ++failures_;
    last_failure_ = Clock::now();
  }
  if (!why_retired.empty()) return;
  if (reply.outcome == LlmOutcome::failed && reply.is_permanent) {
    why_retired = reply.reason;
  } else if (failures_ >= most_failures) {
    why_retired = fmt::format("it failed {} times in a row, last with: {}", failures_, reply.reason);
  } else if (unusable_answers_ >= most_unusable_answers) {
    why_retired = fmt::format("{} answers in a row were unusable, the last because {}", unusable_answers_,
                              reply.reason);
  }
}

std::vector<RosterEntry> make_roster(const std::vector<ModelSpec>& specs,
                                     std::vector<std::shared_ptr<LlmBackend>> own,
                                     const LlmOptions& options) {
  std::vector<RosterEntry> roster;
  const Secrets secrets(specs);
  const auto add = [&](std::shared_ptr<LlmBackend> backend, const ModelSpec& spec) {
    std::string name = backend->name();
    secrets.hide_in_text(name);
    RosterEntry entry;
    entry.name = name;
    // One model may take part twice, as at two temperatures.
    for (int copy = 2; std::ranges::count(roster, entry.name, &RosterEntry::name) > 0; ++copy)
      entry.name = fmt::format("{}#{}", name, copy);
    entry.backend = std::move(backend);
    entry.price = spec.price;
    entry.max_tokens = spec.max_tokens.value_or(default_max_tokens);
    roster.push_back(std::move(entry));
  };
  for (const ModelSpec& spec : specs) {
    if (spec.is_http()) add(make_http_backend(spec, options.timeout_s), spec);
    if (spec.kind == ModelSpec::Kind::command) add(make_command_backend(spec, options.timeout_s), spec);
    if (spec.kind == ModelSpec::Kind::folder)
      add(make_folder_backend(ExchangeFolder(spec.path), options.wait_s), spec);
  }
  ModelSpec hosts;
  if (!options.price.empty()) hosts.price = parse_price(options.price, hosts.kind);
  for (std::shared_ptr<LlmBackend>& backend : own) add(std::move(backend), hosts);
  return roster;
}

}  // namespace kf
