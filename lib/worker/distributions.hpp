#pragma once

#include <string>

#include "worker/harness.hpp"
#include "worker/protocol.hpp"

namespace kf {

/// The harness job that fills input number `index` of a case.
kf_job fill_job(const CaseData& data, std::size_t index);
/// Whether one more shrink step would change the case's values.
bool can_shrink(const CaseData& data);
/// Such as "inputs scaled x100".
std::string describe_inputs(const CaseData& data);

}  // namespace kf
