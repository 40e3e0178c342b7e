#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "task/operations/memory.hpp"
#include "task/operations/options.hpp"

namespace kf {
namespace {

/// One number for every axis, or a list with one for each.
std::vector<std::int64_t> record_per_axis(const Json& operation, const std::string& key, const Json& fallback,
                                          std::int64_t least, MemoryOperation& parsed) {
  constexpr std::int64_t most = 1 << 16;
  const Json given = operation.value(key, fallback);
  const Json list = given.is_array() ? given : Json(std::vector(parsed.axes.size(), given));
  const auto fits = [&](const Json& entry) {
    return entry.is_number_integer() && entry.get<double>() >= static_cast<double>(least) &&
           entry.get<double>() <= most;
  };
  if (list.size() != parsed.axes.size() || !std::ranges::all_of(list.get_ref<const Json::array_t&>(), fits)) {
    fail_input("\"{}\" must be a whole number from {} to {}, or a list of {} such, not {}", key, least, most,
               parsed.axes.size(), dump(given));
  }
  parsed.json[key] = list;
  return list.get<std::vector<std::int64_t>>();
}

/// As in PyTorch: with `rounds_up`, a last window may hang over the end, if it starts before the padding.
std::string window_positions(const MemoryOperation::Window& window, bool rounds_up) {
  const std::int64_t slack = (2 * window.padding) - window.span() + window.stride;
  if (window.stride == 1 && slack == 0) return window.extent;
  const auto quotient = [&](std::int64_t added) {
    return fmt::format("({} {} {}) // {}", window.extent, added < 0 ? '-' : '+', std::abs(added),
                       window.stride);
  };
  if (!rounds_up) return quotient(slack);
  return fmt::format("min({}, {})", quotient(slack + window.stride - 1),
                     quotient(window.padding + window.stride - 1));
}

void check_window_axes(const MemoryOperation& parsed) {
  const Axes& axes = parsed.axes;
  if (axes.size() > parsed.windows.size() || axes.back() - axes.front() + 1 != axes.size())
    fail_input("a window moves along one to three axes that follow one another; name them in \"axis\"");
  for (const std::size_t axis : axes) {
    if (parsed.shape[axis] == "1") fail_input("axis {} has the extent 1; leave it out of \"axis\"", axis);
  }
}

void parse_pool_fold(const Json& operation, MemoryOperation& parsed) {
  parsed.core = choose_option(operation, "fold", {"max", "mean"});
  parsed.json["fold"] = parsed.core;
  parsed.json["ceil"] = flag_option(operation, "ceil");
  if (parsed.core == "mean") {
    parsed.counts_padding = !operation.contains("count_padding") || flag_option(operation, "count_padding");
    parsed.json["count_padding"] = parsed.counts_padding;
  } else if (operation.contains("count_padding")) {
    fail_input("\"count_padding\" is for a mean, not {}", parsed.core);
  }
}

void parse_depthwise_channels(const Json& operation, MemoryOperation& parsed) {
  const Axes others = parsed.axes_except(parsed.axes);
  if (others.empty()) fail_input("\"shape\" needs an axis of channels beside those of the window");
  parsed.core = "depthwise";
  parsed.affine_axes = {others.back()};
  parsed.json["bias"] = flag_option(operation, "bias");
}

}  // namespace

void parse_windows(const Json& operation, MemoryOperation& parsed) {
  constexpr std::int64_t most_taps = 1 << 24;
  check_window_axes(parsed);
  if (!operation.contains("window")) fail_input("needs a \"window\", such as 3 or [3, 5]");
  const bool is_pool = operation.at("name") == "pool";
  if (is_pool) parse_pool_fold(operation, parsed);
  if (!is_pool) parse_depthwise_channels(operation, parsed);
  const auto sizes = record_per_axis(operation, "window", {}, 1, parsed);
  const auto strides = record_per_axis(operation, "stride", is_pool ? Json(sizes) : Json(1), 1, parsed);
  const auto paddings = record_per_axis(operation, "padding", 0, 0, parsed);
  const auto dilations = record_per_axis(operation, "dilation", 1, 1, parsed);
  parsed.out_shape = parsed.shape;
  std::int64_t taps = 1;
  for (std::size_t i = 0; i < parsed.axes.size(); ++i) {
    MemoryOperation::Window& window = std::span(parsed.windows).last(parsed.axes.size())[i];
    window = {sizes[i], strides[i], paddings[i], dilations[i], parsed.shape[parsed.axes[i]]};
    window.out_extent = window_positions(window, parsed.json.value("ceil", false));
    parsed.out_shape[parsed.axes[i]] = window.out_extent;
    taps *= window.size;
    if (taps > most_taps || window.span() > most_taps)
      fail_input("a window may cover up to {} elements; use reduce for more", most_taps);
    if (is_pool && 2 * window.padding > window.span())
      fail_input("\"padding\": {} is more than half of the window", window.padding);
    if (parsed.core == "mean" && window.dilation != 1) fail_input("a mean takes no \"dilation\"");
  }
}

void check_window_stages(const MemoryOperation& parsed) {
  using enum MemoryOperation::Operand::Source;
  const std::size_t x = parsed.input_index("x");
  if (x == parsed.inputs.size() || parsed.inputs[x].shape != parsed.shape ||
      std::ranges::count(parsed.before.formula.names, "x") == 0)
    fail_input("\"before\" must read x, and x must have the operation's shape");
  const auto is_window_axis = [&](std::size_t axis) { return std::ranges::count(parsed.axes, axis) != 0; };
  for (const MemoryOperation::Stage* stage : {&parsed.before, &parsed.after}) {
    for (std::size_t i = 0; i < stage->operands.size(); ++i) {
      const MemoryOperation::Operand& operand = stage->operands[i];
      if (stage == &parsed.before && operand.source == tensor && operand.index == x) continue;
      if (operand.source == size ? is_window_axis(operand.index)
                                 : std::ranges::any_of(operand.axes, is_window_axis)) {
        fail_input("{} belongs to an axis of the window; of such names, only x can be read, in \"before\"",
                   stage->formula.names[i]);
      }
    }
  }
}

}  // namespace kf
