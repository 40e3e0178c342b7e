#include "runtime/export/c_routes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "runtime/export/c_expression.hpp"

namespace kf {
namespace {

class RouteWriter {
 public:
  RouteWriter(const Recipe& recipe, const Bundle::Unit& unit, std::size_t first_symbol)
      : recipe_(recipe), unit_(unit), first_symbol_(first_symbol), c_(recipe) {}

  std::string write(bool is_winner) {
    write_inputs(is_winner);
    for (std::size_t index = 0; index < recipe_.lets.size(); ++index) {
      const CExpressions::Text value = c_.define_let(index);
      define(recipe_.let_slot(index), value.code);
    }
    for (const OpenValue& condition : recipe_.conditions)
      line("if ({} == 0) return 0; /* {} */", c_.any(condition).code, c_comment_text(condition.place));
    write_buffers(is_winner);
    for (std::size_t index = 0; index < recipe_.constants.size(); ++index) write_constant(index);
    for (const std::size_t buffer : recipe_.zeroed) line("kf_zero(run, &buffers[{}]);", buffer);
    for (const Recipe::Launch& launch : recipe_.launches) write_launch(launch);
    line("return 1;");
    return std::move(text_);
  }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    const std::string code = fmt::format(format, std::forward<Args>(args)...);
    if (code.starts_with('}')) indent_ -= 2;
    text_ += std::string(indent_, ' ') + code + '\n';
    if (code.ends_with('{')) indent_ += 2;
  }

  void define(std::size_t slot, const std::string& value) {
    const CExpressions::Text& variable = c_.variable(slot);
    line("KF_UNUSED const {} {} = {};",
         variable.kind == CExpressions::Text::Kind::real ? "double" : "int64_t", variable.code, value);
  }

  template <typename Formulas>
  std::string list(const Formulas& formulas) {
    std::vector<std::string> items;
    items.reserve(formulas.size());
    for (const OpenValue& formula : formulas) items.push_back(c_.whole(formula));
    return fmt::format("{{{}}}", fmt::join(items, ", "));
  }

  void write_inputs(bool is_winner) {
    for (std::size_t slot = 0; slot < recipe_.size_count; ++slot)
      define(slot, fmt::format("run->sizes[{}]", slot));
    for (std::size_t index = 0; index < recipe_.scalars.size(); ++index) write_scalar(index, is_winner);
    for (std::size_t slot = recipe_.limit_slot(0); !is_winner && slot < recipe_.occupancy_slot(); ++slot)
      define(slot, "run->device->limit_" + recipe_.slots[slot]);
  }

  void write_scalar(std::size_t index, bool is_winner) {
    const Recipe::Scalar& scalar = recipe_.scalars[index];
    const std::string own = fmt::format("own_{}", scalar.name);
    const std::string bits = fmt::format("bits_{}", scalar.name);
    line("const uint64_t {} = {};", own, c_.encode(scalar.value, scalar.type));
    line("const uint64_t {} = {};", bits,
         scalar.is_size ? own : fmt::format("run->scalars ? run->scalars[{}] : {}", index, own));
    const bool is_real = traits(scalar.type).is_float;
    define(recipe_.scalar_slot(index),
           fmt::format("{} == {} ? {} : {}", bits, own,
                       is_real ? c_.any(scalar.value).code : c_.whole(scalar.value),
                       CExpressions::decode(bits, scalar.type)));
    if (!is_winner || scalar.is_size) return;
    std::string outside;
    if (scalar.checked_range) {
      const auto end = [&](const OpenValue& formula) {
        return is_real ? CExpressions::decode(c_.encode(formula, scalar.type), scalar.type)
                       : c_.any(formula).code;
      };
      outside = fmt::format(" && !({0} >= {1} && {0} <= {2})", c_.variable(recipe_.scalar_slot(index)).code,
                            end(scalar.checked_range->front()), end(scalar.checked_range->back()));
    }
    line("if ({} != {}{}) return 0; /* The checks tried no such value. */", bits, own, outside);
  }

  void write_buffers(bool is_winner) {
    line("kf_buffer buffers[] = {{");
    for (std::size_t index = 0; index < recipe_.buffers.size(); ++index) {
      const Recipe::Buffer& buffer = recipe_.buffers[index];
      line("{{{}, {}, {}}}, /* {} */", buffer.argument ? fmt::format("run->buffers[{}]", index) : "NULL",
           c_.whole(buffer.bytes),
           !buffer.argument    ? "KF_SCRATCH"
           : buffer.is_written ? "KF_OUTPUT"
                               : "KF_INPUT",
           buffer.name);
    }
    line("}};");
    line("if (!kf_place_buffers(run, buffers, {}, {}, {})) return 0;", recipe_.buffers.size(),
         recipe_.scratch_alignment, is_winner ? "KF_AS_CHECKED" : "KF_ANYWHERE");
  }

  std::string bits_of(const Recipe::Field& field) {
    if (field.kind == Recipe::Field::Kind::scalar) return "bits_" + recipe_.scalars[field.index].name;
    if (field.kind == Recipe::Field::Kind::computed) return c_.encode(field.value, field.type);
    const std::string offset = c_.whole(field.value);
    return fmt::format("(uint64_t)(uintptr_t)at[{}]{}", field.index,
                       offset == "0" ? "" : " + (uint64_t)" + offset);
  }

  void write_constant(std::size_t index) {
    const Recipe::Field& source = recipe_.constants[index].source;
    const std::size_t symbol = first_symbol_ + unit_.kernels.size() + index;
    if (source.kind == Recipe::Field::Kind::buffer) {
      line("kf_copy_constant(run, {}, &buffers[{}]);", symbol, source.index);
    } else {
      line("kf_set_constant(run, {}, {}, {});", symbol, bits_of(source), traits(source.type).bytes);
    }
  }

  /// Returns the parameter's entry in the launch's list.
  std::string write_parameter(const Recipe::Parameter& parameter, std::size_t index) {
    using Kind = PlannedArgument::Kind;
    if (parameter.kind == Kind::local)
      return fmt::format("{{NULL, (size_t){}}}", c_.whole(parameter.local_bytes));
    if (parameter.bytes == 0) return "{kf_zeros, 0}";
    if (parameter.kind == Kind::tensor_map) {
      const Recipe::TensorMap& map = recipe_.tensor_maps[parameter.tensor_map];
      line("const kf_view view{} = {{{}, {}, {}, {}, {}, {}}};", index, map.dims.size(),
           traits(recipe_.buffers[map.buffer].type).bytes, list(map.dims), list(map.strides), list(map.box),
           c_.whole(map.swizzle_bytes));
      line("CUtensorMap p{0} = kf_tensor_map(run, &buffers[{1}], &view{0});", index, map.buffer);
    } else if (parameter.kind == Kind::structure) {
      line("unsigned char p{}[{}] = {{0}};", index, parameter.bytes);
      for (const Recipe::Field& field : parameter.fields)
        line("kf_put(p{} + {}, {}, {});", index, field.offset, bits_of(field), traits(field.type).bytes);
    } else {
      line("uint64_t p{} = {};", index, parameter.fields.empty() ? "0" : bits_of(parameter.fields[0]));
    }
    return fmt::format("{{&p{}, {}}}", index, parameter.bytes);
  }

  void write_launch(const Recipe::Launch& launch) {
    const std::size_t symbol =
        first_symbol_ + (std::ranges::find(unit_.kernels, launch.kernel) - unit_.kernels.begin());
    line("/* {}: {} */", c_comment_text(launch.place), c_comment_text(launch.kernel));
    line("{}{{", launch.when.is_constant() ? "" : fmt::format("if ({} != 0) ", c_.any(launch.when).code));
    if (launch.kernel.empty()) {
      line("return 0;");
      line("}}");
      return;
    }
    line("kf_launch launch = {{{}, {{1, 1, 1}}, {}, {}, {}, {:d}, {:d}}};", symbol, list(launch.block),
         list(launch.cluster), c_.whole(launch.shared_bytes), launch.cooperative, launch.overlap);
    if (launch.uses_occupancy) define(recipe_.occupancy_slot(), "kf_occupancy(run, &launch)");
    for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
      if (const std::string extent = c_.whole(launch.grid[axis]); extent != "1")
        line("launch.grid[{}] = {};", axis, extent);
    }
    std::vector<std::string> handles;
    handles.reserve(recipe_.buffers.size());
    for (std::size_t index = 0; index < recipe_.buffers.size(); ++index)
      handles.push_back(fmt::format("buffers[{}].handle", index));
    line("KF_UNUSED void* at[] = {{{}}};", fmt::join(handles, ", "));
    line("for (int64_t left = kf_repetitions(run, &launch, {}); left > 0; --left) {{",
         c_.whole(launch.repeat));
    std::vector<std::string> entries;
    entries.reserve(launch.parameters.size());
    for (const Recipe::Parameter& parameter : launch.parameters)
      entries.push_back(write_parameter(parameter, entries.size()));
    line("const kf_parameter parameters[] = {{{}}};",
         fmt::join(entries.empty() ? std::vector<std::string>{"{NULL, 0}"} : entries, ", "));
    line("kf_queue(run, &launch, parameters, {});", entries.size());
    for (const auto& [one, other] : launch.swaps)
      line("kf_trade(at, {}, buffers[{}].handle, buffers[{}].handle);", handles.size(), one, other);
    line("}}");
    line("run->launches += kf_repetitions(run, &launch, {}) > 0;", c_.whole(launch.repeat));
    line("}}");
  }

  const Recipe& recipe_;
  const Bundle::Unit& unit_;
  std::size_t first_symbol_;
  CExpressions c_;
  std::string text_;
  std::size_t indent_ = 2;
};

}  // namespace

std::size_t first_symbol_of(const Bundle& bundle, std::size_t unit) {
  std::size_t count = 0;
  for (std::size_t index = 0; index < unit; ++index)
    count += bundle.units[index].kernels.size() + bundle.units[index].constants.size();
  return count;
}

std::string write_route(const Bundle& bundle, std::size_t index) {
  const Bundle::Route& route = bundle.routes[index];
  std::string guard;
  if (route.device) {
    guard = fmt::format("  if (run->device->index != {}", *route.device);
    for (std::size_t size = 0; size < bundle.task.size_names.size(); ++size)
      guard += fmt::format(" || run->sizes[{}] != {}", size, route.shape.at(bundle.task.size_names[size]));
    guard += ") return 0;\n";
  }
  RouteWriter writer(route.recipe, bundle.units[route.unit], first_symbol_of(bundle, route.unit));
  return fmt::format("/* {} */\nstatic int kf_route_{}(kf_run* run) {{\n{}{}}}\n\n",
                     c_comment_text(route.description), index, guard, writer.write(route.is_winner));
}

std::optional<std::string> why_not_in_c(const Recipe& recipe) {
  try {
    RouteWriter(recipe, {}, 0).write(false);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace kf
