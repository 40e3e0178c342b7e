#include "task/drafting/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/rounding.hpp"

namespace kf::drafting {

void Layout::append(const std::string& path, const Layout& member) {
  const int start = round_up(end, member.alignment);
  for (const Field& field : member.fields)
    fields.push_back({path + field.path, field.type, start + field.offset});
  end = start + member.bytes();
  alignment = std::max(alignment, member.alignment);
}

int Layout::bytes() const {
  return round_up(end, alignment);
}

DataType Layout::element() const {
  const bool is_mixed = std::ranges::adjacent_find(fields, std::not_equal_to{}, &Field::type) != fields.end();
  return fields.empty() || is_mixed ? DataType::u8 : fields[0].type;
}

Layout lay_out(SourceType type, Language language) {
  const int bytes = traits(type.element).bytes;
  Layout layout{.fields = {}, .end = type.width * bytes};
  for (int i = 0; i < type.width; ++i) {
    const std::string lane = type.width <= 4 ? fmt::format(".{}", "xyzw"[i]) : fmt::format(".s{:x}", i);
    layout.fields.push_back({type.width == 1 ? "" : lane, type.element, i * bytes});
  }
  if (language == Language::cuda) {
    layout.alignment = type.width == 3 ? bytes : std::min(layout.end, 16);
  } else {
    layout.alignment = type.width == 3 ? 4 * bytes : layout.end;
  }
  return layout;
}

}  // namespace kf::drafting
