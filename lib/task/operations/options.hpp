#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace kf {

/// Throws bad_input for a key of `operation` that is neither "name" nor in `known`.
void allow_options(const Json& operation, const std::vector<std::string>& known);
/// The string at `key`, which must be one of `offered`; the first of them if the key is absent.
std::string choose_option(const Json& operation, const std::string& key,
                          const std::vector<std::string>& offered);
/// The same for a type's name, in any spelling that a task file takes.
std::string choose_type(const Json& operation, const std::string& key,
                        const std::vector<std::string>& offered);
/// The boolean at `key`; false if the key is absent.
bool flag_option(const Json& operation, const std::string& key);

}  // namespace kf
