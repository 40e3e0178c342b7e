#include "table.hpp"

namespace kf::capi {

std::string plugin_name(const char* name, std::string_view kind) {
  constexpr std::size_t longest = 64;
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (name == nullptr) fail_input("{}->name is null", kind);
  const std::string_view text = name;
  if (text.empty() || text.size() > longest || text.find_first_not_of(allowed) != std::string_view::npos) {
    fail_input("{}->name is \"{}\"; use 1 to {} letters, digits, and _ - .", kind, abbreviate(text, longest),
               longest);
  }
  return name;
}

}  // namespace kf::capi
