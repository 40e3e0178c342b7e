#pragma once

#include <span>
#include <string>
#include <vector>

#include "device/plugin/libraries.hpp"

// How a pool tells kf-worker, on its command line, which plug-ins to load.
namespace kf::plugin {

/// Throws bad_input for a path that does not exist.
std::vector<std::string> to_arguments(const PluginLibraries& libraries);
PluginLibraries parse_arguments(std::span<const std::string> arguments);

}  // namespace kf::plugin
