#include "task/drafting/body.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "task/words.hpp"

namespace kf::drafting {
namespace {

bool sounds_like_output(const std::string& name) {
  const std::string lower = to_lower(name);
  return is_one_of(lower, {"y", "o", "c"}) || lower.find("out") != std::string::npos ||
         lower.find("dst") != std::string::npos || lower.starts_with("res");
}

}  // namespace

BodyReader::BodyReader(const Tokens& body, std::vector<std::string> sizes)
    : body_(body), sizes_(std::move(sizes)) {
  for (std::size_t i = 0; i < body_.size(); ++i) {
    if (!has_item(sizes_, body_[i])) continue;
    if (at(i - 1) == "<") bounds_.emplace(at(i - 2), body_[i]);
    if (at(i - 1) == "=" && at(i - 2) == ">") bounds_.emplace(at(i - 3), body_[i]);
  }
}

std::string BodyReader::bound_of(std::string_view variable) const {
  return is_identifier(variable) && bounds_.contains(variable) ? std::string(bounds_.at(variable)) : "";
}

Access BodyReader::access(const Parameter& buffer) const {
  if (buffer.is_const) return Access::in;
  bool is_read = false;
  bool is_written = false;
  bool escapes = false;
  for (std::size_t i = 0; i < body_.size(); ++i) {
    if (body_[i] != buffer.name || at(i - 1) == ".") continue;
    const bool is_atomic = at(i - 2).starts_with("atomic") || at(i - 3).starts_with("atomic");
    if (is_atomic) return Access::inout;
    if (at(i + 1) != "[" || (at(i - 1) == "&" && at(i - 2) != "&")) {
      escapes = true;
      continue;
    }
    std::size_t after = find_closing(body_, i + 1) + 1;
    if (at(after) == ".") after += 2;
    const bool assigns = at(after) == "=" && at(after + 1) != "=";
    const bool updates =
        is_one_of(at(after), {"+", "-", "*", "/", "|", "&", "^"}) && is_one_of(at(after + 1), {"=", "+"});
    is_written |= assigns || updates;
    is_read |= !assigns;
  }
  if (is_written) return is_read ? Access::inout : Access::out;
  if (!escapes) return Access::in;
  return sounds_like_output(buffer.name) ? Access::out : Access::inout;
}

std::vector<std::string> BodyReader::shape(const std::string& buffer) const {
  for (std::size_t i = 0; i < body_.size(); ++i) {
    if (body_[i] != buffer || at(i + 1) != "[") continue;
    std::vector<std::string> dims;
    std::size_t strides = 0;
    for (std::size_t end = find_closing(body_, ++i); i < end; ++i) {
      strides += has_item(sizes_, body_[i]) ? 1 : 0;
      if (std::string bound = bound_of(body_[i]); !bound.empty()) dims.push_back(std::move(bound));
    }
    // An outer index such as blockIdx.x is bounded by the grid, so its size appears in no comparison.
    for (const std::string& size : sizes_) {
      if (!dims.empty() && dims.size() <= strides && !has_item(dims, size)) dims.insert(dims.begin(), size);
    }
    if (!dims.empty() && dims.size() <= 4) return dims;
  }
  return {sizes_.begin(), sizes_.begin() + std::min<std::ptrdiff_t>(std::ssize(sizes_), 2)};
}

AxisUse BodyReader::axis(std::size_t index) const {
  const std::string_view letter = std::string_view("xyz").substr(index, 1);
  const std::string_view number = std::string_view("012").substr(index, 1);
  for (std::size_t i = 0; i < body_.size(); ++i) {
    const bool is_cuda = body_[i] == "blockIdx" && at(i + 2) == letter;
    if (!is_cuda && !(is_one_of(body_[i], {"get_global_id", "get_group_id"}) && at(i + 2) == number))
      continue;
    const std::size_t after = i + (is_cuda ? 3 : 4);
    std::string_view factor = at(after) == "*" ? at(after + 1) : "";
    if (at(i - 1) == "*") factor = at(i - 3) == "." ? at(i - 4) : at(i - 2);
    AxisUse use{true, body_[i] == "get_global_id" || (!factor.empty() && !has_item(sizes_, factor)), {}, {}};
    if (is_identifier(factor)) use.stride = factor;
    while (i > 0 && !is_one_of(at(i), {"=", ";", "{"})) --i;
    if (at(i) == "=") use.extent = bound_of(at(i - 1));
    return use;
  }
  return {};
}

bool BodyReader::has_dynamic_shared_memory() const {
  return !std::ranges::search(body_, Tokens{"extern", "__shared__"}).empty();
}

}  // namespace kf::drafting
