#pragma once

#include <optional>

#include "engine/profile/measuring.hpp"

// The archive's `profiles` table.
namespace kf {

/// All that the measurements of `request` depend on. An empty request stands for the code alone.
std::string profile_key(const ProfileTarget& target, const ProfileRequest& request);
/// A damaged row is a miss.
std::optional<Measurements> find_profile(Archive& archive, const std::string& key);
/// `profile` is from describe_target.
void store_profile(const ProfileTarget& target, const std::string& key, const Json& profile);

}  // namespace kf
