#include "templates/memory/stage_code.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "templates/memory/offsets.hpp"

namespace kf {
namespace {

using StageSource = MemoryOperation::Operand::Source;

std::string_view stored_type(DataType type) {
  return type == DataType::boolean ? "u8" : traits(type).name;
}

/// One element of an input, as a float.
std::string element_code(DataType type, const std::string& address, bool is_cuda) {
  if (traits(type).bytes != 2) return fmt::format("(float)*({})", address);
  return is_cuda ? fmt::format("to_float(*({}))", address)
                 : fmt::format("load_{}({})", stored_type(type), address);
}

std::string store_code(DataType type, const std::string& address, const std::string& value, bool is_cuda) {
  if (traits(type).bytes != 2) return fmt::format("*({}) = {}", address, value);
  return is_cuda ? fmt::format("*({}) = from_float<Out>({})", address, value)
                 : fmt::format("store_{}({}, {})", stored_type(type), address, value);
}

FormulaDialect stage_dialect(bool is_cuda) {
  FormulaDialect dialect{.qualifier = "FUNCTION", .infinity = "INFINITE"};
  if (is_cuda) {
    dialect.overrides = {{"exp", "exponential<IS_QUICK>({0})"}, {"sigmoid", "sigmoid<IS_QUICK>({0})"},
                         {"silu", "silu<IS_QUICK>({0})"},       {"mish", "mish<IS_QUICK>({0})"},
                         {"gelu", "gelu<IS_QUICK>({0})"},       {"gelu_tanh", "gelu_tanh<IS_QUICK>({0})"}};
  }
  return dialect;
}

/// Divisions by a constant take a few instructions and others dozens, so the extents in `fixed` are compiled
/// in.
std::string tensors_code(const MemoryLayout& layout, bool is_cuda, const std::set<std::size_t>& fixed) {
  const MemoryOperation& operation = layout.operation;
  std::string lets;
  std::string members;
  std::vector<std::string> parameters;
  std::vector<std::string> values;
  const auto add = [&](const std::string& type, const std::string& name) {
    const bool is_pointer = type.ends_with('*');
    const std::string full_type = (is_pointer && !is_cuda ? "__global " : "") + type;
    members += fmt::format("  {} {};\n", full_type, name);
    parameters.push_back(fmt::format("{} {}{}", full_type, is_pointer ? "__restrict__ " : "", name));
    values.push_back(name);
  };
  for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
    const MemoryOperation::Input& input = operation.inputs[i];
    add(input.shape.empty() ? "float" : fmt::format("const {}*", stored_type(input.type)),
        fmt::format("in{}", i));
  }
  add("Out*", "out");
  if (operation.has_statistics) {
    add("float*", "means");
    add("float*", "variances");
  }
  const auto extent = [&](std::size_t axis) {
    return fmt::format("(Index){}{}", fixed.contains(axis) ? "KF_EXTENT_" : "d", axis);
  };
  for (const std::size_t axis : operation.all_axes()) {
    if (fixed.contains(axis))
      lets += fmt::format("//kf let KF_EXTENT_{} = {}\n", axis, operation.shape[axis]);
    members += fmt::format("  Index d{};\n", axis);
    parameters.push_back(fmt::format("i64 d{}", axis));
    values.push_back(extent(axis));
  }
  for (const Axes* group : {&layout.outer, &layout.along, &layout.inner}) {
    std::vector<std::string> factors;
    std::ranges::transform(*group, std::back_inserter(factors), extent);
    values.push_back(factors.empty() ? "1" : fmt::format("{}", fmt::join(factors, " * ")));
  }
  return fmt::format(
      "{}typedef {} Out;\n\ntypedef struct {{\n{}  Index outer, length, inner;\n}} Tensors;\n\n"
      "#define TENSOR_PARAMETERS {}\n#define TENSORS {{{}}}\n\n",
      lets, stored_type(operation.out_type), members, fmt::join(parameters, ", "), fmt::join(values, ", "));
}

/// One stage's code. Its parts are named after `name`, which is "before" or "after".
struct StageWriter {
  const MemoryLayout& layout;
  const MemoryOperation::Stage& stage;
  std::string name;
  bool is_cuda;

  std::string offset_name(std::size_t i) const { return fmt::format("{}_offset{}", name, i); }
  DataType type(std::size_t i) const { return layout.operation.inputs[stage.operands[i].index].type; }

  std::string functions(OffsetWriter& offsets) const {
    std::string code = formula_code(stage.formula, name + "_formula", stage_dialect(is_cuda));
    for (std::size_t i = 0; i < stage.operands.size(); ++i) {
      if (stage.operands[i].source == StageSource::tensor)
        code += offsets.function(offset_name(i), stage.operands[i].axes);
      if (stage.operands[i].source == StageSource::picked) {
        code += fmt::format(
            "FUNCTION float pick(Tensors t, Index line) {{\n  const i64 target = t.in1[line];\n"
            "  return target < 0 || target >= t.length ? -INFINITE : {};\n}}\n\n",
            element_code(type(i), "t.in0 + line * t.length + target", is_cuda));
      }
    }
    return code;
  }

  /// A call of the formula, in which `element(i)` gives the i-th operand if that is a tensor.
  std::string call(const std::function<std::string(std::size_t)>& element) const {
    std::vector<std::string> values;
    for (const MemoryOperation::Operand& operand : stage.operands) {
      if (operand.source == StageSource::tensor || operand.source == StageSource::picked)
        values.push_back(element(values.size()));
      if (operand.source == StageSource::scalar) values.push_back(fmt::format("t.in{}", operand.index));
      if (operand.source == StageSource::size) values.push_back(fmt::format("(float)t.d{}", operand.index));
      if (operand.source == StageSource::core) values.emplace_back("y");
    }
    return fmt::format("{}_formula({})", name, fmt::join(values, ", "));
  }

  /// The i-th operand at the place `at`.
  std::string element_at(std::size_t i) const {
    if (stage.operands[i].source == StageSource::picked) return "pick(t, at.outer)";
    return element_code(type(i), fmt::format("t.in{} + {}(t, at)", stage.operands[i].index, offset_name(i)),
                        is_cuda);
  }

  std::string scalar_call() const { return call(std::bind_front(&StageWriter::element_at, this)); }

  /// The member that holds operand i for a vector that runs along `group`.
  std::string cuda_member(std::size_t i, const Axes& group) const {
    const Axes& axes = stage.operands[i].axes;
    const auto varies = [&](std::size_t axis) { return std::ranges::count(axes, axis) != 0; };
    const bool advances = !group.empty() && varies(group.back());
    const Axes run = advances
                         ? shared_run(group, axes)
                         : Axes(std::ranges::find_if(std::views::reverse(group), varies).base(), group.end());
    const bool always_fits = layout.is_dense(axes) || std::ranges::none_of(group, varies);
    const std::string width = always_fits ? "WIDEST" : fmt::format("KF_RUN_{}{}", name, i);
    return (always_fits ? "" : fmt::format("//kf let {} = {}\n", width, layout.alignment(run))) +
           fmt::format("  Operand<{}, N, {}, {}, {}> v{};\n", stored_type(type(i)), width, advances,
                       layout.spans_all(axes) ? "STREAM_LOADS" : "false", i);
  }

  std::string cuda_struct(std::string_view title, bool runs_along, std::string_view further_parameter) const {
    std::string members;
    std::string loads;
    for (std::size_t i = 0; i < stage.operands.size(); ++i) {
      if (stage.operands[i].source == StageSource::picked) {
        members += fmt::format("  float v{}[1];\n", i);
        loads += fmt::format("    v{}[0] = {};\n", i, element_at(i));
      }
      if (stage.operands[i].source != StageSource::tensor) continue;
      members += cuda_member(i, runs_along ? layout.along : layout.inner);
      loads += fmt::format("    v{}.load(t.in{}, [&](int e) {{ return {}(t, {{at.outer, {}}}); }});\n", i,
                           stage.operands[i].index, offset_name(i),
                           runs_along ? "at.along + e, at.inner" : "at.along, at.inner + e");
    }
    return fmt::format(
        "template <int N>\nstruct {} {{\n{}  KF_DEVICE void load(const Tensors& t, Place at) {{\n{}  }}\n"
        "  KF_DEVICE float value(const Tensors& t, int e{}) const {{ return {}; }}\n}};\n\n",
        title, members, loads, further_parameter,
        call([](std::size_t i) { return fmt::format("v{}[e]", i); }));
  }
};

std::string opencl_accessors(const StageWriter& before, const StageWriter& after, DataType out_type) {
  const bool is_float = traits(out_type).is_float;
  const std::string store =
      store_code(out_type, "t.out + out_offset(t, at)", is_float ? after.scalar_call() : "y", false);
  return fmt::format(
      "FUNCTION float read_value(Tensors t, Place at) {{\n  return {};\n}}\n\n"
      "FUNCTION void write_value(Tensors t, Place at, {} y) {{\n  {};\n}}\n\n",
      before.scalar_call(), is_float ? "float" : "Index", store);
}

/// A window's kernel finds x and y itself. The other operands are the same all along its axes.
std::string window_accessors(const StageWriter& before, const StageWriter& after, OffsetWriter& offsets) {
  const MemoryOperation& operation = before.layout.operation;
  const std::size_t x = operation.input_index("x");
  const auto load = [&](std::size_t input, std::string_view offset) {
    return element_code(operation.inputs[input].type, fmt::format("t.in{} + {}", input, offset),
                        before.is_cuda);
  };
  std::string code = fmt::format(
      "FUNCTION float load_x(Tensors t, Index corner, Index offset) {{\n  return {};\n}}\n\n"
      "FUNCTION float before_value(Tensors t, Place at, float x) {{\n  return {};\n}}\n\n"
      "FUNCTION void write_value(Tensors t, Place at, Index offset, float y) {{\n  {};\n}}\n\n",
      load(x, "corner + offset"), before.call([&](std::size_t i) {
        return before.stage.operands[i].index == x ? "x" : before.element_at(i);
      }),
      store_code(operation.out_type, "t.out + offset", after.scalar_call(), before.is_cuda));
  if (operation.core != "depthwise") return code;
  return code + offsets.function("channel_of", operation.affine_axes) +
         fmt::format("FUNCTION float load_weight(Tensors t, Index first, int tap) {{\n  return {};\n}}\n\n",
                     load(operation.input_index("weight"), "first + tap"));
}

}  // namespace

std::string memory_stage_code(const MemoryLayout& layout, Language language) {
  using enum MemoryLayout::Form;
  const MemoryOperation& operation = layout.operation;
  const bool is_cuda = language == Language::cuda;
  const StageWriter before{layout, operation.before, "before", is_cuda};
  const StageWriter after{layout, operation.after, "after", is_cuda};
  OffsetWriter offsets(layout);
  std::string code = before.functions(offsets);
  code += after.functions(offsets);
  if (operation.kind == MemoryOperation::Kind::window) {
    code += window_accessors(before, after, offsets);
    return tensors_code(layout, is_cuda, offsets.divisors()) + code;
  }
  code += offsets.function("out_offset", operation.out_axes);
  if (!is_cuda)
    return tensors_code(layout, false, {}) + code + opencl_accessors(before, after, operation.out_type);
  return tensors_code(layout, true, offsets.divisors()) + code +
         before.cuda_struct("Before", layout.form == flat || layout.form == rows, "") +
         after.cuda_struct("After", layout.form != columns, ", float y");
}

}  // namespace kf
