#include "llm/secrets.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "llm/http/address.hpp"

namespace kf {
namespace {

std::string percent_decoded(const std::string& text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return plain;
}

/// The password, and each value of the query.
std::vector<std::string> private_parts(const Address& address) {
  std::vector<std::string> parts{address.password()};
  std::istringstream query(address.query);
  for (std::string pair; std::getline(query, pair, '&');) parts.push_back(pair.substr(pair.find('=') + 1));
  return parts;
}

}  // namespace

Secrets::Secrets(const std::vector<ModelSpec>& specs) {
  for (const char* name : {"OPENAI_API_KEY", "ANTHROPIC_API_KEY"})
    values_.emplace_back(trim(environment_value(name).value_or("")));
  for (const ModelSpec& spec : specs) {
    if (!spec.is_http()) continue;
    values_.push_back(api_key(spec));
    if (spec.url.empty()) continue;
    for (const std::string& part : private_parts(Address(spec.url)))
      values_.insert(values_.end(), {part, percent_decoded(part)});
  }
  // One key may be the start of another.
  std::ranges::sort(values_, std::greater(), &std::string::size);
}

void Secrets::hide(std::string& text, std::size_t shortest) const {
  constexpr std::string_view mask = "[hidden]";
  for (const std::string& value : values_) {
    if (value.size() < shortest) return;
    for (std::size_t at = text.find(value); at != std::string::npos; at = text.find(value, at + mask.size()))
      text.replace(at, value.size(), mask);
  }
}

}  // namespace kf
