#pragma once

#include <memory>
#include <string>

#include "device/plugin/libraries.hpp"
#include "kf/backend.hpp"

namespace kf::plugin {

/// What `Backend::name` gives for every plug-in.
constexpr std::string_view backend_name = "plug-in";

/// The plug-in back end if there is one, and otherwise the built-in one. A plug-in has no devices unless it
/// compiles `language`. It is loaded by the first method that only a worker may call, so inside the sandbox.
std::unique_ptr<Backend> choose_backend(const PluginLibraries& libraries, Language language);

/// Adds what a worker's sandbox must leave open for `libraries`.
void open_paths(const PluginLibraries& libraries, BackendPaths& paths);

}  // namespace kf::plugin
