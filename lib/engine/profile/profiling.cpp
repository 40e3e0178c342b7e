#include "engine/profiling.hpp"

#include "engine/profile/profile_store.hpp"
#include "profile/diagnosis.hpp"

namespace kf {

Json profile_variant(Session& session, Examiner& examiner, const Variant& variant, ProfileDepth depth,
                     const std::stop_token& stop) {
  const Lab& lab = session.lab();
  const Rulebook book = Rulebook::load(session.options().rules);
  const ProfileTarget target{lab, session.builder(), examiner.runner(), variant, examiner.shape()};
  const ProfileRequest request = usual_profilers(book);
  // A full profile in the archive is better than the code alone, and as cheap.
  std::string key = profile_key(target, request);
  std::optional<Measurements> measurements = find_profile(lab.archive, key);
  if (!measurements && depth == ProfileDepth::full) {
    measurements = measure_all(target, request, stop);
    // On a CPU they take seconds, and say little without counters.
    measurements->sources.push_back(find_ceilings(lab, !lab.device.is_cpu, stop));
  }
  if (!measurements) {
    key = profile_key(target, {});
    measurements = find_profile(lab.archive, key);
  }
  Json profile = describe_target(target, measurements ? *measurements : inspect_code(target, stop), book);
  store_profile(target, key, profile);
  return profile;
}

std::string describe_profile(const Json& profile, std::size_t most_findings) {
  return describe_diagnosis(profile, most_findings);
}

}  // namespace kf
