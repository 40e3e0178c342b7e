#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "kf/error.hpp"
#include "kf/evaluator.hpp"

// What a host's evaluator carries to an executor and back. Each holds the blobs that it names.
namespace kf::capi {

/// `blobs` are the contents of those that the job names.
Json pack_job(const Job& job, const std::vector<std::string>& blobs);
/// Stores the job's blobs in `pool`. A sanitizer comes back without its command. Throws bad_input.
Job unpack_job(std::string_view text, Evaluator& pool);

Json pack_answer(const Job& job, const JobResult& result, Evaluator& pool);
/// For a job that the executor's machine could not run at all.
Json pack_failure(const Error& error);
/// Stores the answer's blobs in `store`. Throws what `pack_failure` was given, or bad_input with `origin`.
JobResult unpack_answer(const Job& job, std::string_view text, std::string_view origin, Evaluator& store);

}  // namespace kf::capi
