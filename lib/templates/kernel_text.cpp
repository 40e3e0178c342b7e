#include "templates/kernel_text.hpp"

#include <set>
#include <sstream>

#include "templates/resources.hpp"

namespace kf {
namespace {

void append_kernel(const std::string& name, std::set<std::string>& seen, std::string& text) {
  if (!seen.insert(name).second) return;
  constexpr std::string_view opening = "#include \"";
  std::istringstream lines{std::string(templates_resource("kernels/" + name))};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(opening)) {
      append_kernel(line.substr(opening.size(), line.find('"', opening.size()) - opening.size()), seen, text);
    } else if (line != "#pragma once") {
      text += line + '\n';
    }
  }
}

}  // namespace

std::string kernel_text(std::string_view name) {
  std::set<std::string> seen;
  std::string text;
  append_kernel(std::string(name), seen, text);
  return text;
}

}  // namespace kf
