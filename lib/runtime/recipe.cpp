#include "runtime/recipe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/rounding.hpp"
#include "task/expr/interpreter.hpp"
#include "task/kernels/number_formats.h"
#include "task/knobs.hpp"
#include "task/operations/operation.hpp"
#include "task/source/directives.hpp"
#include "task/source/planner.hpp"
#include "task/source/scope.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

using expr::Op;
using expr::Tree;
using ParameterKind = PlannedArgument::Kind;

/// An OpenCL sub-buffer's offset must be a multiple of the device's alignment, which is at most a page.
constexpr std::int64_t sub_buffer_alignment = 4096;

Tree whole_number(std::int64_t number) {
  return expr::make_constant({number});
}

/// A constant that does not fit is an error only for a call that needs it.
std::optional<std::uint64_t> constant_bits(const OpenValue& value, DataType type) {
  try {
    if (value.is_constant()) return encode_number(expr::Term::borrow(value.tree->constant), type);
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

class RecipeMaker {
 public:
  RecipeMaker(const Task& task, const Candidate& candidate, const Point& point, const Instance& instance,
              const DeviceInfo& device)
      : task_(task),
        candidate_(candidate),
        directives_(candidate.directives()),
        device_(device),
        example_(candidate.bind(point, instance, device)) {}

  Recipe make(Openness openness) {
    add_inputs(openness);
    add_lets();
    for (const Expression& assumption : task_.assume) add_condition(formula(assumption, "assume "));
    for (const Expression& rule : directives_.rules.requirements) add_condition(formula(rule, "require "));
    for (const std::string& name : candidate_.compiled_names())
      pin({names_.at(name), fmt::format("{}: {}", candidate_.source().name, name)}, example_.at(name));
    add_buffers();
    for (const std::string& name : directives_.zeroed) recipe_.zeroed.push_back(buffer_index(name));
    for (const ConstantDirective& constant : directives_.constants)
      recipe_.constants.push_back({constant.symbol, field(constant.source)});
    for (const TensorMapDirective& map : directives_.tensor_maps) add_tensor_map(map);
    for (const LaunchDirective& launch : directives_.launches) add_launch(launch);
    if (device_.language == Language::opencl) recipe_.scratch_alignment = sub_buffer_alignment;
    return std::move(recipe_);
  }

 private:
  Tree new_slot(const std::string& name) {
    recipe_.slots.push_back(name);
    return expr::make_tree({.op = Op::slot, .slot = recipe_.slots.size() - 1});
  }

  /// A task's own names hide the built-in ones, and a size hides the scalar that stands for it.
  void add_input(const std::string& name, bool is_open) {
    const Tree slot = new_slot(name);
    names_.try_emplace(name, is_open ? slot : expr::make_constant(example_.at(name)));
  }

  void add_inputs(Openness openness) {
    recipe_.size_count = task_.size_names.size();
    for (const std::string& name : task_.size_names) add_input(name, openness != Openness::scalars);
    for (std::size_t index = 0; index < task_.arguments.size(); ++index) {
      const Argument& argument = task_.arguments[index];
      if (!argument.is_scalar()) continue;
      Recipe::Scalar scalar{argument.name, index, argument.type, formula(*argument.value)};
      // Reference files hold the answer for one value, so the checks try no other.
      if (argument.range && task_.reference.files.empty())
        scalar.checked_range = {formula(argument.range->low), formula(argument.range->high)};
      scalar.own_bits = constant_bits(scalar.value, scalar.type);
      scalar.is_size = has_item(task_.size_names, argument.name);
      recipe_.scalars.push_back(std::move(scalar));
      add_input(argument.name, true);
    }
    for (const auto& [name, value] : device_limits(device_))
      add_input(name, openness == Openness::sizes_and_device);
    add_input(std::string(occupancy_name), true);
  }

  void add_lets() {
    for (const Knob& knob : directives_.rules.knobs)
      names_[knob.name] = expr::make_constant(example_.at(knob.name));
    for (const Definition& let : directives_.rules.lets) {
      OpenValue value = formula(let.value);
      if (value.is_constant()) {
        names_[let.name] = expr::make_constant(example_.at(let.name));
      } else if (value.tree->op == Op::slot) {
        names_[let.name] = value.tree;
      } else {
        names_[let.name] = new_slot(let.name);
        recipe_.lets.push_back(std::move(value));
      }
    }
  }

  OpenValue formula(const Expression& expression, std::string_view word = {}) {
    for (Recipe::Scalar& scalar : recipe_.scalars) scalar.is_read |= expression.names().contains(scalar.name);
    expr::Interpreter interpreter;
    return {expr::substitute(
                expression.tree(), [&](const std::string& name) { return names_.at(name); }, interpreter),
            fmt::format("{}: `{}{}`", expression.place(), word, expression.text())};
  }

  OpenValue formula_or(const std::optional<Expression>& expression, std::int64_t otherwise) {
    return expression ? formula(*expression) : OpenValue{whole_number(otherwise)};
  }

  std::vector<OpenValue> formulas(const std::vector<Expression>& expressions) {
    std::vector<OpenValue> made;
    made.reserve(expressions.size());
    for (const Expression& expression : expressions) made.push_back(formula(expression));
    return made;
  }

  std::array<OpenValue, 3> extents(const std::vector<Expression>& expressions) {
    std::array<OpenValue, 3> made;
    for (std::size_t axis = 0; axis < made.size(); ++axis)
      made[axis] = axis < expressions.size() ? formula(expressions[axis]) : OpenValue{whole_number(1)};
    return made;
  }

  /// A node over operands that have no names, worked out if they are constant.
  static Tree combine(expr::Node node) {
    expr::Interpreter interpreter;
    return expr::substitute(expr::make_tree(std::move(node)), {}, interpreter);
  }

  static OpenValue times(const OpenValue& left, const Tree& right) {
    return {combine({.op = Op::multiply, .operands = {left.tree, right}}), left.place};
  }

  static Tree call(std::string_view name, Tree left, Tree right) {
    return combine({.op = Op::call,
                    .operands = {std::move(left), std::move(right)},
                    .function = &expr::find_function(name)});
  }

  void add_condition(OpenValue condition) {
    if (!condition.is_constant() || !expr::Term::borrow(condition.tree->constant).is_true())
      recipe_.conditions.push_back(std::move(condition));
  }

  void pin(const OpenValue& compiled, const Value& value) {
    add_condition({combine({.op = Op::equal, .operands = {compiled.tree, expr::make_constant(value)}}),
                   fmt::format("{} is compiled in as {}", compiled.place, describe(value))});
  }

  void add_buffer(Recipe::Buffer buffer) {
    buffer.bytes = {whole_number(traits(buffer.type).bytes), "the size of " + buffer.name};
    for (const OpenValue& extent : buffer.dims) {
      if (buffer.dims.size() > 1) {
        add_condition({combine({.op = Op::less_equal, .operands = {whole_number(0), extent.tree}}),
                       extent.place + " must not be negative"});
      }
      buffer.bytes = times(buffer.bytes, extent.tree);
    }
    recipe_.buffers.push_back(std::move(buffer));
  }

  void add_buffers() {
    for (std::size_t index = 0; index < task_.arguments.size(); ++index) {
      const Argument& argument = task_.arguments[index];
      if (argument.is_scalar()) continue;
      add_buffer(
          {argument.name, index, argument.type, argument.access != Access::in, formulas(argument.shape)});
    }
    for (const ScratchDirective& scratch : directives_.scratch)
      add_buffer({scratch.name, std::nullopt, scratch.type, true, {formula(scratch.count)}});
  }

  std::size_t buffer_index(const std::string& name) const {
    return std::ranges::find(recipe_.buffers, name, &Recipe::Buffer::name) - recipe_.buffers.begin();
  }

  void add_tensor_map(const TensorMapDirective& directive) {
    Recipe::TensorMap map{directive.name, buffer_index(directive.buffer)};
    map.dims = directive.shape.empty() ? recipe_.buffers[map.buffer].dims : formulas(directive.shape);
    map.strides = formulas(directive.strides);
    map.strides.resize(map.dims.size(), {whole_number(1)});
    for (std::size_t axis = map.dims.size() - 1; directive.strides.empty() && axis > 0; --axis)
      map.strides[axis - 1] = times(map.dims[axis], map.strides[axis].tree);
    map.box = formulas(directive.box);
    map.swizzle_bytes = formula_or(directive.swizzle, 0);
    recipe_.tensor_maps.push_back(std::move(map));
  }

  /// Without a cast, the type follows the value. The binary fixes it, so the example's holds for all sizes.
  DataType type_of(const LaunchArgument& argument) const {
    try {
      return argument.type ? *argument.type : plan_argument(argument, example_).type;
    } catch (const Error&) {
      return DataType::i32;
    }
  }

  Recipe::Field field(const LaunchArgument& argument) {
    using Kind = Recipe::Field::Kind;
    if (argument.kind == ParameterKind::buffer) {
      const std::size_t index = buffer_index(argument.text);
      return {Kind::buffer, 0, index, DataType::u64,
              times(formula_or(argument.value, 0), whole_number(traits(recipe_.buffers[index].type).bytes))};
    }
    const auto scalar = std::ranges::find(recipe_.scalars, argument.text, &Recipe::Scalar::name);
    if (scalar != recipe_.scalars.end()) {
      return {.kind = Kind::scalar,
              .index = static_cast<std::size_t>(scalar - recipe_.scalars.begin()),
              .type = scalar->type};
    }
    Recipe::Field computed{.type = type_of(argument), .value = formula(*argument.value)};
    computed.bits = constant_bits(computed.value, computed.type);
    return computed;
  }

  /// Lays the argument out as C does, and returns its alignment.
  std::size_t lay_out(const LaunchArgument& argument, Recipe::Parameter& parameter) {
    if (argument.kind == ParameterKind::null) return parameter.bytes = sizeof(void*);
    if (argument.kind != ParameterKind::structure)
      return parameter.bytes = traits(parameter.fields.emplace_back(field(argument)).type).bytes;
    std::size_t widest = 1;
    for (const LaunchArgument& member : argument.members) {
      Recipe::Parameter part;
      const std::size_t alignment = lay_out(member, part);
      const std::size_t start = round_up(parameter.bytes, alignment);
      for (Recipe::Field& each : part.fields) parameter.fields.emplace_back(std::move(each)).offset += start;
      parameter.bytes = start + part.bytes;
      widest = std::max(widest, alignment);
    }
    parameter.bytes = round_up(parameter.bytes, widest);
    return widest;
  }

  Recipe::Parameter parameter(const LaunchArgument& argument) {
    Recipe::Parameter made{argument.kind};
    if (argument.kind == ParameterKind::tensor_map) {
      made.bytes = 128;
      made.tensor_map = std::ranges::find(recipe_.tensor_maps, argument.text, &Recipe::TensorMap::name) -
                        recipe_.tensor_maps.begin();
    } else if (argument.kind == ParameterKind::local) {
      // OpenCL refuses a local argument of no bytes.
      const OpenValue count = formula(*argument.value);
      made.local_bytes = times({call("max", count.tree, whole_number(1)), count.place},
                               whole_number(traits(*argument.type).bytes));
    } else {
      lay_out(argument, made);
    }
    return made;
  }

  /// Empty if these sizes cannot name it, in which case the binary lacks it.
  std::string name_kernel(const KernelName& name) {
    std::string spelled;
    try {
      for (const auto& piece : name) {
        const auto* hole = std::get_if<Expression>(&piece);
        if (hole == nullptr) {
          spelled += std::get<std::string>(piece);
          continue;
        }
        const Value value = hole->evaluate(example_);
        const auto* text = std::get_if<std::string>(&value.data);
        spelled += text != nullptr ? *text : std::to_string(hole->integer(example_));
        pin(formula(*hole), value);
      }
    } catch (const Error&) {
      return {};
    }
    return spelled;
  }

  /// A grid is empty only if it is so at the highest occupancy; below that, it keeps one block.
  OpenValue with_one_block(const Expression& extent) {
    constexpr std::int64_t highest_occupancy = 32;
    const OpenValue actual = formula(extent);
    Tree& occupancy = names_.at(std::string(occupancy_name));
    const Tree slot = std::exchange(occupancy, whole_number(highest_occupancy));
    const Tree least = call("min", formula(extent).tree, whole_number(1));
    occupancy = slot;
    return {call("max", actual.tree, least), actual.place};
  }

  void add_launch(const LaunchDirective& directive) {
    Recipe::Launch launch{directive.place};
    launch.when = formula_or(directive.when, 1);
    if (launch.when.is_constant() && !expr::Term::borrow(launch.when.tree->constant).is_true()) return;
    launch.kernel = name_kernel(directive.kernel);
    for (const LaunchArgument& argument : directive.arguments)
      launch.parameters.push_back(parameter(argument));
    launch.repeat = formula_or(directive.repeat, 1);
    launch.shared_bytes = formula_or(directive.shared, 0);
    launch.grid = extents(directive.grid);
    launch.block = extents(directive.block);
    launch.cluster = extents(directive.cluster);
    for (std::size_t axis = 0; axis < directive.grid.size(); ++axis) {
      if (!directive.grid[axis].names().contains(std::string(occupancy_name))) continue;
      launch.uses_occupancy = true;
      launch.grid[axis] = with_one_block(directive.grid[axis]);
    }
    launch.cooperative = directive.cooperative;
    launch.overlap = directive.overlap && device_.arch >= 90;
    for (const auto& [one, other] : directive.swaps)
      launch.swaps.push_back({buffer_index(one), buffer_index(other)});
    recipe_.launches.push_back(std::move(launch));
  }

  const Task& task_;
  const Candidate& candidate_;
  const Directives& directives_;
  const DeviceInfo& device_;
  Bindings example_;
  std::map<std::string, Tree> names_;
  Recipe recipe_;
};

}  // namespace

std::optional<std::int64_t> OpenValue::whole_constant(const Tree& tree) {
  const auto* number =
      tree && tree->op == Op::constant ? std::get_if<std::int64_t>(&tree->constant.data) : nullptr;
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

std::uint64_t encode_number(expr::Term number, DataType type) {
  const DataTypeTraits& kind = traits(type);
  const double real = expr::to_real(number);
  const std::uint64_t bits = kind.is_float ? kf_encode(static_cast<int>(type), real)
                                           : static_cast<std::uint64_t>(expr::to_integer(number));
  const bool fits = kind.is_float
                        ? !std::isfinite(real) || std::isfinite(kf_decode(static_cast<int>(type), bits))
                        : real >= kind.lowest && (kind.bytes == 8 || real <= kind.highest);
  if (!fits) fail_input("{} does not fit in {}", real, kind.name);
  return kind.bytes == 8 ? bits : bits & ((std::uint64_t{1} << (8 * kind.bytes)) - 1);
}

expr::Term decode_number(std::uint64_t bits, DataType type) {
  if (type == DataType::f32)
    return expr::Term::of_real(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  const DataTypeTraits& kind = traits(type);
  if (kind.is_float) return expr::Term::of_real(kf_decode(static_cast<int>(type), bits));
  const int unused = kind.lowest < 0 ? 64 - (8 * kind.bytes) : 0;
  return expr::Term::of_integer(static_cast<std::int64_t>(bits << unused) >> unused);
}

Recipe make_recipe(const Task& task, const Candidate& candidate, const Point& point, const Instance& instance,
                   const DeviceInfo& device, Openness openness) {
  return RecipeMaker(task, candidate, point, instance, device).make(openness);
}

std::optional<SourceText> fallback_source(const Task& task, Language language, bool start_failed) {
  if (task.kernel && !start_failed) return task.kernel;
  if (task.reference.kernel || task.operation_json.empty()) return task.reference.kernel;
  return operation_reference(Json::parse(task.operation_json), language);
}

Point starting_point(const Candidate& candidate, const Instance& instance, const DeviceInfo& device) {
  Point point = default_point(candidate.knobs());
  if (!candidate.unmet_requirement(point, instance, device)) return point;
  const std::unique_ptr<Space> space = candidate.space(instance, device);
  const std::vector<Point> near = space->neighbours(point);
  return near.empty() ? space->next(std::nullopt).value() : near.front();
}

}  // namespace kf
