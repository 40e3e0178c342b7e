#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/lines.hpp"
#include "profile/measurements.hpp"

namespace kf {

inline std::string read_recorded(const char* name) {
  // A compiler cache may have made __FILE__ relative to the build folder.
  const fs::path build = fs::canonical("/proc/self/exe").parent_path().parent_path();
  return read_file((build / __FILE__).parent_path() / "recorded" / name);
}

struct Recording {
  std::string task;
  bool is_flawed = false;
  Measurements measurements;
};

inline const std::vector<Recording>& recordings() {
  static const std::vector<Recording> all = [] {
    std::vector<Recording> read;
    const std::string text = read_recorded("planted.jsonl");
    for (const std::string_view line : nonblank_lines(text)) {
      const Json json = Json::parse(line);
      read.push_back({json["task"], json["shape"]["FLAW"] == 1, json["measurements"]});
    }
    return read;
  }();
  return all;
}

inline Measurements recorded(const std::string& task, bool is_flawed) {
  const auto found = std::ranges::find_if(
      recordings(), [&](const Recording& each) { return each.task == task && each.is_flawed == is_flawed; });
  return recordings().at(found - recordings().begin()).measurements;
}

inline std::vector<std::string> found_rules(const Json& diagnosis) {
  std::vector<std::string> rules;
  for (const Json& finding : diagnosis["findings"]) rules.push_back(finding["rule"]);
  return rules;
}

}  // namespace kf
