#include "templates/memory/offsets.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace kf {

/// The index, within the axes from `begin` to `end` of a group, of the group's element `index`.
std::string OffsetWriter::index_in_run(const std::string& index, const Axes& group, std::size_t begin,
                                       std::size_t end) {
  if (begin == 0 && end == group.size()) return index;
  // Unsigned division is the cheaper one.
  std::string text = "(Unsigned)" + index;
  const auto divide = [&](char symbol, std::span<const std::size_t> axes) {
    divisors_.insert(axes.begin(), axes.end());
    text += fmt::format(" {} (Unsigned)(t.d{})", symbol, fmt::join(axes, " * t.d"));
  };
  if (end < group.size()) divide('/', std::span(group).subspan(end));
  if (begin > 0) divide('%', std::span(group).subspan(begin, end - begin));
  return fmt::format("(Index)({})", text);
}

std::string OffsetWriter::function(const std::string& name, const Axes& axes) {
  const Axes order = layout_.grouped(axes);
  std::vector<std::string> terms;
  const auto add_terms = [&](const std::string& index, const Axes& group) {
    // Axes that follow one another in both the group and the tensor need no division between them.
    for (Axes rest = group; !rest.empty();) {
      const std::size_t run = shared_run(rest, order).size();
      if (run > 0) {
        std::string term = index_in_run(index, group, rest.size() - run, rest.size());
        for (auto later = std::ranges::find(order, rest.back()) + 1; later != order.end(); ++later) {
          term += fmt::format(" * t.d{}", *later);
        }
        terms.push_back(term);
      }
      rest.resize(rest.size() - std::max<std::size_t>(run, 1));
    }
  };
  add_terms("at.outer", layout_.outer);
  add_terms("at.along", layout_.along);
  add_terms("at.inner", layout_.inner);
  if (terms.empty()) terms.emplace_back("0");
  return fmt::format("FUNCTION Index {}(Tensors t, Place at) {{\n  return {};\n}}\n\n", name,
                     fmt::join(terms, " + "));
}

}  // namespace kf
