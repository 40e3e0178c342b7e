#pragma once

#include <optional>

#include "engine/session.hpp"
#include "evaluate/sanitize.hpp"

namespace kf {

/// The evidence on one variant at one shape.
struct Certification {
  std::optional<Trial> failure;
  std::string skipped_because;  ///< Set if none of the checks below was run.
  SuiteResult suite;
  std::vector<SanitizerResult> sanitizers;
  std::string compiler;
  std::map<std::string, bool> compiles_for;  ///< By architecture, for CUDA.
};

/// Every check that a winner gets, on fresh seeds. Call it off the host's thread.
Certification certify(Session& session, Examiner& examiner, const Variant& variant, double sanitizer_limit_s);

}  // namespace kf
