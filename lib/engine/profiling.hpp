#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "engine/session.hpp"

namespace kf {

enum class ProfileDepth : std::uint8_t {
  code,  ///< What the source, the binary and the launches show. It never holds the device.
  full,  ///< Also a run under the device's profilers, which holds it for about 0.3 s (1.5 s in a new worker).
};

/// One entry of the "shapes" that `kf profile --json` prints: the bound, the roofline, the ranked findings
/// and what is missing. Measurements are taken from the archive, or stored there. Safe from a trial's thread.
/// Throws Rejection if the variant cannot be built or fails as it runs, and Error(cancelled) on `stop`.
Json profile_variant(Session& session, Examiner& examiner, const Variant& variant, ProfileDepth depth,
                     const std::stop_token& stop);

/// Such a profile in plain words, for a person or a prompt, with its first `most_findings` findings.
std::string describe_profile(const Json& profile, std::size_t most_findings = 3);

/// What `kf profile --json` prints. Without `source`, it profiles the starting kernel.
Json profile(const Task& task, const std::optional<SourceText>& source, const Options& options, Hooks& hooks);

}  // namespace kf
