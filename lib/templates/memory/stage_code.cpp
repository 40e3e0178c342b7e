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

FormulaDialect stage_dialect(bool is_cuda) {
  FormulaDialect dialect{.qualifier = "FUNCTION", .infinity = "INFINITE"};
  if (is_cuda) {
    dialect.overrides = {{"exp", "exponential<IS_QUICK>({0})"},
                         {"sigmoid", "sigmoid<IS_QUICK>({0})"},
                         {"silu", "silu<IS_QUICK>({0})"},
                         {"gelu", "gelu<IS_QUICK>({0})"},
                         {"gelu_tanh", "gelu_tanh<IS_QUICK>({0})"}};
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

  std::string offset_name(std::size_t i) const { return fmt::format("{}_offset{}", name, i); }
  DataType type(std::size_t i) const { return layout.operation.inputs[stage.operands[i].index].type; }

  std::string functions(OffsetWriter& offsets, bool is_cuda) const {
    std::string code = formula_code(stage.formula, name + "_formula", stage_dialect(is_cuda));
    for (std::size_t i = 0; i < stage.operands.size(); ++i) {
      if (stage.operands[i].source == StageSource::tensor)
        code += offsets.function(offset_name(i), stage.operands[i].axes);
    }
    return code;
  }

  /// A call of the formula, in which `element(i)` gives the i-th operand if that is a tensor.
  std::string call(const std::function<std::string(std::size_t)>& element) const {
    std::vector<std::string> values;
    for (const MemoryOperation::Operand& operand : stage.operands) {
      if (operand.source == StageSource::tensor) values.push_back(element(values.size()));
      if (operand.source == StageSource::scalar) values.push_back(fmt::format("t.in{}", operand.index));
      if (operand.source == StageSource::size) values.push_back(fmt::format("(float)t.d{}", operand.index));
      if (operand.source == StageSource::core) values.emplace_back("y");
    }
    return fmt::format("{}_formula({})", name, fmt::join(values, ", "));
  }

  std::string opencl_call() const {
    return call([&](std::size_t i) {
      const std::string address =
          fmt::format("(t.in{} + {}(t, at))", stage.operands[i].index, offset_name(i));
      return traits(type(i)).bytes == 2 ? fmt::format("load_{}{}", stored_type(type(i)), address)
                                        : "(float)*" + address;
    });
  }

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
  const std::string value = is_float ? after.opencl_call() : "y";
  const std::string store =
      traits(out_type).bytes == 2
          ? fmt::format("store_{}(t.out + out_offset(t, at), {})", stored_type(out_type), value)
          : "t.out[out_offset(t, at)] = " + value;
  return fmt::format(
      "FUNCTION float read_value(Tensors t, Place at) {{\n  return {};\n}}\n\n"
      "FUNCTION void write_value(Tensors t, Place at, {} y) {{\n  {};\n}}\n\n",
      before.opencl_call(), is_float ? "float" : "Index", store);
}

}  // namespace

std::string memory_stage_code(const MemoryLayout& layout, Language language) {
  using enum MemoryLayout::Form;
  const MemoryOperation& operation = layout.operation;
  const bool is_cuda = language == Language::cuda;
  const StageWriter before{layout, operation.before, "before"};
  const StageWriter after{layout, operation.after, "after"};
  OffsetWriter offsets(layout);
  std::string code = before.functions(offsets, is_cuda);
  code += after.functions(offsets, is_cuda);
  code += offsets.function("out_offset", operation.out_axes);
  if (!is_cuda)
    return tensors_code(layout, false, {}) + code + opencl_accessors(before, after, operation.out_type);
  return tensors_code(layout, true, offsets.divisors()) + code +
         before.cuda_struct("Before", layout.form == flat || layout.form == rows, "") +
         after.cuda_struct("After", layout.form != columns, ", float y");
}

}  // namespace kf
