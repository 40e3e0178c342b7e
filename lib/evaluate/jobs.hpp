#pragma once

#include <stop_token>
#include <string>

#include "kf/evaluator.hpp"
#include "worker/protocol.hpp"

namespace kf {

/// A failure that says nothing lasting about the candidate, and so is never archived.
struct TransientRejection : Rejection {
  using Rejection::Rejection;
};

/// Tries a lost job again. Throws Error(cancelled) on `stop`, and TransientRejection if it stays lost.
JobResult execute_job(Evaluator& evaluator, const Job& job, const std::stop_token& stop);

/// Why a worker crashed, from what it printed.
std::string crash_reason(const JobResult& result);

/// A language that this build or machine lacks comes back as a problem, not as an error.
ProbeReply probe_devices(Evaluator& evaluator, Language language, const std::stop_token& stop);

std::string put_text(Evaluator& evaluator, std::string_view text);
std::string get_text(Evaluator& evaluator, const std::string& hash);

}  // namespace kf
