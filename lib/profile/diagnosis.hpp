#pragma once

#include <string>

#include "profile/measurements.hpp"
#include "profile/rules/rulebook.hpp"

namespace kf {

/// The label, the roofline, the ranked findings, every metric, and what is missing. A pure function, so
/// recorded measurements give the same diagnosis as fresh ones.
Json diagnose(const Measurements& measurements, const Rulebook& book);

/// A diagnosis in plain words, with its first `most_findings` findings.
std::string describe_diagnosis(const Json& diagnosis, std::size_t most_findings);

}  // namespace kf
