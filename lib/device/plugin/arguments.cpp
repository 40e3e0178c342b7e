#include "device/plugin/arguments.hpp"

#include "base/error.hpp"
#include "base/files.hpp"

namespace kf::plugin {

std::vector<std::string> to_arguments(const PluginLibraries& libraries) {
  std::vector<std::string> arguments;
  const auto add = [&](std::string_view option, const std::string& path) {
    std::error_code ignored;
    if (path.empty()) return;
    if (!fs::exists(path, ignored)) fail_input("option {}: {} does not exist", option, path);
    arguments.push_back(fmt::format("{}={}", option, path));
  };
  add("backend-plugin", libraries.backend);
  add("profiler-plugin", libraries.profiler);
  for (const std::string& path : libraries.readable) add("plugin-read", path);
  for (const std::string& path : libraries.writable) add("plugin-write", path);
  return arguments;
}

PluginLibraries parse_arguments(std::span<const std::string> arguments) {
  PluginLibraries libraries;
  for (const std::string& argument : arguments) {
    const std::string option = argument.substr(0, argument.find('='));
    const std::string path = argument.substr(argument.find('=') + 1);
    if (option == "backend-plugin") libraries.backend = path;
    if (option == "profiler-plugin") libraries.profiler = path;
    if (option == "plugin-read") libraries.readable.push_back(path);
    if (option == "plugin-write") libraries.writable.push_back(path);
  }
  return libraries;
}

}  // namespace kf::plugin
