#include "task/operations/options.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "task/data_type.hpp"

namespace kf {

void allow_options(const Json& operation, const std::vector<std::string>& known) {
  for (const auto& item : operation.items()) {
    if (item.key() != "name" && std::ranges::find(known, item.key()) == known.end()) {
      fail_input("unknown key \"{}\"{}", item.key(), suggest(item.key(), known));
    }
  }
}

std::string choose_option(const Json& operation, const std::string& key,
                          const std::vector<std::string>& offered) {
  const Json given = operation.value(key, Json(offered.front()));
  if (!given.is_string() || std::ranges::find(offered, given.get<std::string>()) == offered.end()) {
    fail_input("unknown {} {}; offered: {}", key, dump(given), fmt::join(offered, ", "));
  }
  return given.get<std::string>();
}

std::string choose_type(const Json& operation, const std::string& key,
                        const std::vector<std::string>& offered) {
  Json given = operation.value(key, Json(offered.front()));
  if (given.is_string()) {
    if (const auto type = parse_data_type(given.get<std::string>())) given = traits(*type).name;
  }
  return choose_option({{key, given}}, key, offered);
}

bool flag_option(const Json& operation, const std::string& key) {
  const Json given = operation.value(key, Json(false));
  if (!given.is_boolean()) fail_input("\"{}\" must be true or false, not {}", key, dump(given));
  return given.get<bool>();
}

}  // namespace kf
