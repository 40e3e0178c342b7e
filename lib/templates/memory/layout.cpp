#include "templates/memory/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace kf {
namespace {

Axes joined_axes(Axes first, const Axes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void group_axes(MemoryLayout& layout) {
  using enum MemoryLayout::Form;
  const MemoryOperation& operation = layout.operation;
  const Axes in_order = layout.grouped(operation.all_axes());
  const Axes out_order = layout.grouped(operation.out_axes);
  if (!operation.axes.empty()) {
    layout.along = layout.grouped(operation.axes);
    for (const std::size_t axis : in_order) {
      if (layout.along.empty() || axis > layout.along.back()) layout.inner.push_back(axis);
    }
    layout.form = layout.inner.empty() ? rows : columns;
  } else if (in_order.empty() || in_order.back() == out_order.back()) {
    layout.along = out_order;
  } else {
    layout.form = tiles;
    layout.along = shared_run(out_order, in_order);
    layout.inner = shared_run(in_order, out_order);
  }
  layout.outer = layout.grouped(operation.axes_except(joined_axes(layout.along, layout.inner)));
}

void count_bytes(MemoryLayout& layout) {
  const MemoryOperation& operation = layout.operation;
  layout.write_bytes = layout.spans_all(operation.out_axes) ? traits(operation.out_type).bytes : 0;
  layout.element_bytes = std::max(2, layout.write_bytes);
  for (const MemoryOperation::Stage* stage : {&operation.before, &operation.after}) {
    for (const MemoryOperation::Operand& operand : stage->operands) {
      if (operand.source != MemoryOperation::Operand::Source::tensor || !layout.spans_all(operand.axes))
        continue;
      const int bytes = traits(operation.inputs[operand.index].type).bytes;
      layout.read_bytes += bytes;
      layout.element_bytes = std::max(layout.element_bytes, bytes);
    }
  }
  layout.widest = 16 / layout.element_bytes;
}

}  // namespace

MemoryLayout::MemoryLayout(MemoryOperation parsed) : operation(std::move(parsed)) {
  group_axes(*this);
  count_bytes(*this);
}

Axes MemoryLayout::grouped(Axes axes) const {
  std::erase_if(axes, [&](std::size_t axis) { return operation.shape[axis] == "1"; });
  return axes;
}

bool MemoryLayout::spans_all(const Axes& axes) const {
  return grouped(axes).size() == grouped(operation.all_axes()).size();
}

bool MemoryLayout::is_dense(const Axes& axes) const {
  return grouped(axes) == joined_axes(joined_axes(outer, along), inner);
}

bool MemoryLayout::peels() const {
  return form == Form::rows && operation.kind != MemoryOperation::Kind::scan &&
         is_dense(operation.all_axes());
}

Axes MemoryLayout::vector_run() const {
  return shared_run(form == Form::rows ? along : inner, grouped(operation.all_axes()));
}

std::int64_t MemoryLayout::extent(const Axes& axes, const Sizes& sizes) const {
  std::int64_t product = 1;
  for (const std::size_t axis : axes) {
    const std::string& name = operation.shape[axis];
    product *= is_formula_name(name) ? sizes.at(name) : std::stoll(name);
  }
  return product;
}

int MemoryLayout::alignment(const Axes& axes, const Sizes& sizes) const {
  return static_cast<int>(std::gcd(extent(axes, sizes), std::int64_t{widest}));
}

std::string MemoryLayout::alignment(const Axes& axes) const {
  std::string text;
  for (int width = widest; width > 1; width /= 2) {
    text += fmt::format("{0} if {1} % {0} == 0 else ", width, operation.extent(axes));
  }
  return text + "1";
}

Axes shared_run(const Axes& group, const Axes& order) {
  if (group.empty()) return {};
  const auto in_order = std::ranges::find(std::views::reverse(order), group.back());
  const auto stop = std::ranges::mismatch(group.rbegin(), group.rend(), in_order, order.rend()).in1;
  return {stop.base(), group.end()};
}

}  // namespace kf
