#include "task/operations/memory.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "task/instance.hpp"
#include "task/operations/families.hpp"
#include "task/operations/options.hpp"
#include "task/place.hpp"

namespace kf {
namespace {

struct MemoryForm {
  std::string name;
  MemoryOperation::Kind kind;
  std::vector<std::string> keys;  ///< Beside those that every form has.
  Json shape = Json::array({"M", "N"});
};

std::vector<MemoryForm> memory_forms() {
  using enum MemoryOperation::Kind;
  const auto staged = [](std::vector<std::string> keys) {
    keys.insert(keys.begin(), {"inputs", "before", "after"});
    return keys;
  };
  const std::vector<std::string> norm = staged({"eps", "weight", "bias", "statistics"});
  const Json images = Json::array({"N", "C", "H", "W"});
  return {
      {"pointwise", pointwise, {"inputs", "formula"}},
      {"reduce", reduce, staged({"axis", "fold", "keepdims", "correction", "spread"})},
      {"softmax", normalize, staged({"axis", "log"})},
      {"layernorm", normalize, staged({"axis", "eps", "weight", "bias", "statistics"})},
      {"rmsnorm", normalize, staged({"axis", "eps", "weight", "bias"})},
      {"batchnorm", normalize, norm, images},
      {"groupnorm", normalize, norm, Json::array({"N", "G", "C", "H", "W"})},
      {"instancenorm", normalize, norm, images},
      {"scan", scan, staged({"axis", "fold", "reverse", "exclusive"})},
      {"transpose", transpose, staged({"order"})},
      {"pool", window,
       staged({"axis", "fold", "window", "stride", "padding", "dilation", "ceil", "count_padding"}), images},
      {"depthwise", window, staged({"axis", "window", "stride", "padding", "dilation", "bias"}), images},
      {"cross_entropy", reduce, {}},
  };
}

/// One axis or a list of distinct ones, in the order given. Negative axes count from the end.
Axes parse_axis_list(const Json& given, std::string_view key, std::size_t rank) {
  const auto count = static_cast<double>(rank);
  Axes axes;
  for (const Json& entry : given.is_array() ? given : Json::array({given})) {
    if (!entry.is_number_integer() || entry.get<double>() < -count || entry.get<double>() >= count) {
      fail_input("\"{}\": {} is not an axis; expected a whole number from -{} to {}", key, dump(entry), rank,
                 rank - 1);
    }
    const std::size_t axis = (entry.get<int>() + static_cast<int>(rank)) % static_cast<int>(rank);
    if (std::ranges::count(axes, axis) != 0) fail_input("\"{}\" names axis {} twice", key, axis);
    axes.push_back(axis);
  }
  if (axes.empty()) fail_input("\"{}\" is empty", key);
  return axes;
}

/// Each of these reads an option and records it in `parsed.json`.
double record_amount(const Json& operation, const std::string& key, double fallback,
                     MemoryOperation& parsed) {
  const Json given = operation.value(key, Json(fallback));
  if (!given.is_number() || given.get<double>() < 0 ||
      given.get<double>() > std::numeric_limits<float>::max()) {
    fail_input("\"{}\" must be a number that is not negative and fits f32, not {}", key, dump(given));
  }
  parsed.json[key] = given.get<double>();
  return given.get<double>();
}

bool record_flag(const Json& operation, const std::string& key, MemoryOperation& parsed) {
  const bool given = flag_option(operation, key);
  parsed.json[key] = given;
  return given;
}

void parse_reduce(const Json& operation, MemoryOperation& parsed) {
  parsed.core =
      choose_option(operation, "fold",
                    {"sum", "mean", "prod", "max", "min", "var", "std", "logsumexp", "argmax", "argmin"});
  parsed.json["fold"] = parsed.core;
  if (parsed.core == "var" || parsed.core == "std") {
    parsed.correction = record_amount(operation, "correction", 1, parsed);
  } else if (operation.contains("correction")) {
    fail_input("\"correction\" is for var and std, not {}", parsed.core);
  }
  // Recorded only when set, so that the archive's keys for other reductions stay as they are.
  if (flag_option(operation, "spread")) {
    choose_option(parsed.json, "fold", {"sum", "mean", "prod", "max", "min"});
    if (operation.contains("keepdims")) fail_input(R"("spread" keeps the whole shape; drop "keepdims")");
    parsed.json["spread"] = true;
    parsed.kind = MemoryOperation::Kind::normalize;
    return;
  }
  parsed.out_axes = parsed.axes_except(parsed.axes);
  if (record_flag(operation, "keepdims", parsed)) {
    parsed.out_shape = parsed.shape;
    for (const std::size_t axis : parsed.axes) parsed.out_shape[axis] = "1";
  }
}

void parse_scan(const Json& operation, MemoryOperation& parsed) {
  parsed.core = choose_option(operation, "fold", {"sum", "prod", "max", "min"});
  parsed.json["fold"] = parsed.core;
  parsed.reverse = record_flag(operation, "reverse", parsed);
  parsed.exclusive = record_flag(operation, "exclusive", parsed);
}

void parse_normalize(const Json& operation, MemoryOperation& parsed) {
  parsed.core = operation.at("name");
  if (parsed.core == "softmax") {
    if (record_flag(operation, "log", parsed)) parsed.core = "log_softmax";
    return;
  }
  parsed.eps = record_amount(operation, "eps", 1e-5, parsed);
  record_flag(operation, "weight", parsed);
  record_flag(operation, "bias", parsed);
  if (parsed.core != "rmsnorm") parsed.core = "layernorm";
  if (flag_option(operation, "statistics")) parsed.json["statistics"] = parsed.has_statistics = true;
}

/// The axes from `first` on.
Axes later_axes(std::size_t first, const MemoryOperation& parsed) {
  if (parsed.shape.size() <= first) fail_input("\"shape\" needs at least {} axes", first + 1);
  Axes axes = parsed.all_axes();
  axes.erase(axes.begin(), axes.begin() + static_cast<std::ptrdiff_t>(first));
  return axes;
}

void parse_axes(const Json& operation, MemoryOperation& parsed) {
  const std::string name = operation.at("name");
  if (name == "batchnorm") {
    parsed.affine_axes = {later_axes(1, parsed).front()};
    parsed.axes = parsed.axes_except(parsed.affine_axes);
  } else if (name == "instancenorm" || name == "groupnorm") {
    parsed.axes = later_axes(2, parsed);
    parsed.affine_axes = name == "groupnorm" ? Axes{1, 2} : Axes{1};
  } else {
    const bool spans_image = parsed.kind == MemoryOperation::Kind::window && !operation.contains("axis");
    parsed.axes = spans_image
                      ? later_axes(2, parsed)
                      : parse_axis_list(operation.value("axis", Json(-1)), "axis", parsed.shape.size());
    std::ranges::sort(parsed.axes);
    parsed.json["axis"] = parsed.affine_axes = parsed.axes;
  }
}

void parse_transpose(const Json& operation, MemoryOperation& parsed) {
  const std::size_t rank = parsed.shape.size();
  if (rank < 2) fail_input("a transpose needs a \"shape\" of at least two axes");
  std::swap(parsed.out_axes[rank - 1], parsed.out_axes[rank - 2]);
  parsed.out_axes = parse_axis_list(operation.value("order", Json(parsed.out_axes)), "order", rank);
  if (parsed.out_axes.size() != rank) fail_input("\"order\" must name each of the {} axes", rank);
  parsed.json["order"] = parsed.out_axes;
}

void parse_core(const Json& operation, MemoryOperation& parsed) {
  using enum MemoryOperation::Kind;
  parsed.out_axes = parsed.all_axes();
  if (parsed.kind != pointwise && parsed.kind != transpose) parse_axes(operation, parsed);
  if (parsed.kind == normalize) parse_normalize(operation, parsed);
  if (parsed.kind == reduce) parse_reduce(operation, parsed);
  if (parsed.kind == scan) parse_scan(operation, parsed);
  if (parsed.kind == window) parse_windows(operation, parsed);
  if (parsed.kind == transpose) parse_transpose(operation, parsed);
  if (parsed.out_shape.empty()) {
    for (const std::size_t axis : parsed.out_axes) parsed.out_shape.push_back(parsed.shape[axis]);
  }
  if (parsed.out_shape.empty()) parsed.out_shape = {"1"};
}

void parse_out_type(const Json& operation, MemoryOperation& parsed) {
  const bool gives_index = parsed.core.starts_with("arg");
  const Json given{
      {"out_type", operation.value("out_type", gives_index ? Json("i64") : parsed.json.at("type"))}};
  const std::string name = gives_index ? choose_type(given, "out_type", {"i64", "i32"})
                                       : choose_type(given, "out_type", {"f32", "f16", "bf16"});
  parsed.json["out_type"] = name;
  parsed.out_type = *parse_data_type(name);
}

Json memory_shape_json(const std::vector<std::string>& shape) {
  Json json = Json::array();
  for (const std::string& extent : shape) {
    const bool is_number = extent.find_first_not_of("0123456789") == std::string::npos;
    json.push_back(is_number ? Json::parse(extent) : Json(extent));
  }
  return json;
}

OperationDefinition define_memory_operation(const Json& operation) {
  const MemoryOperation parsed = parse_memory_operation(operation);
  OperationDefinition definition{.operation = parsed.json, .arguments = Json::array()};
  for (const std::string& extent : parsed.shape) {
    if (!is_formula_name(extent) || std::ranges::count(definition.size_names, extent) != 0) continue;
    definition.size_names.push_back(extent);
    definition.assume.push_back(extent + " >= 1");
  }
  for (const MemoryOperation::Window& window : parsed.windows) {
    if (window.out_extent != window.extent) definition.assume.push_back(window.out_extent + " >= 1");
  }
  for (const MemoryOperation::Input& input : parsed.inputs) {
    Json argument{{"name", input.name}, {"type", traits(input.type).name}};
    argument.update(parsed.json.value("inputs", Json::object()).value(input.name, Json::object()));
    if (!input.range.is_null()) argument["range"] = input.range;
    if (!input.shape.empty()) argument["shape"] = memory_shape_json(input.shape);
    definition.arguments.push_back(argument);
  }
  definition.arguments.push_back({{"name", "y"},
                                  {"type", traits(parsed.out_type).name},
                                  {"shape", memory_shape_json(parsed.out_shape)},
                                  {"access", "out"}});
  if (!parsed.has_statistics) return definition;
  const Json lines = memory_shape_json({parsed.extent(parsed.axes_except(parsed.axes))});
  for (const char* name : {"mean", "variance"})
    definition.arguments.push_back({{"name", name}, {"type", "f32"}, {"shape", lines}, {"access", "out"}});
  return definition;
}

OperationDefinition define_loss(const Json& operation) {
  return define_memory_operation(expand_loss(operation));
}

}  // namespace

Axes MemoryOperation::all_axes() const {
  Axes all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Axes MemoryOperation::axes_except(const Axes& excluded) const {
  Axes rest = all_axes();
  std::erase_if(rest, [&](std::size_t axis) { return std::ranges::count(excluded, axis) != 0; });
  return rest;
}

std::string MemoryOperation::extent(const Axes& of) const {
  std::vector<std::string> factors;
  for (const std::size_t axis : of) factors.push_back(shape[axis]);
  return factors.empty() ? "1" : fmt::format("{}", fmt::join(factors, " * "));
}

std::size_t MemoryOperation::input_index(std::string_view name) const {
  return std::ranges::find(inputs, name, &Input::name) - inputs.begin();
}

std::string MemoryOperation::launch_arguments() const {
  std::string text;
  for (const Input& input : inputs) text += input.name + ", ";
  return fmt::format("{}y, {}i64({})", text, has_statistics ? "mean, variance, " : "",
                     fmt::join(shape, "), i64("));
}

std::vector<std::string> parse_memory_shape(const Json& shape, const std::string& what) {
  if (!shape.is_array() || shape.empty() || shape.size() > BufferSpec::max_rank) {
    fail_input(R"({} must be a list of 1 to {} extents, such as ["M", "N"], not {})", what,
               BufferSpec::max_rank, dump(shape));
  }
  std::vector<std::string> extents;
  for (const Json& extent : shape) {
    const bool is_name = extent.is_string() && is_formula_name(extent.get<std::string>());
    if (!is_name && (!extent.is_number_integer() || extent.get<std::int64_t>() < 1)) {
      fail_input("{}: {} is neither the name of a size nor a positive whole number", what, dump(extent));
    }
    if (is_name) at_place(what, [&] { check_operation_name(extent); });
    extents.push_back(is_name ? extent.get<std::string>() : dump(extent));
  }
  return extents;
}

bool is_memory_operation(const Json& name) {
  return std::ranges::any_of(memory_forms(), [&](const MemoryForm& form) { return name == form.name; });
}

MemoryOperation parse_memory_operation(const Json& operation) {
  const std::vector<MemoryForm> forms = memory_forms();
  const auto form = std::ranges::find(forms, operation.at("name").get<std::string>(), &MemoryForm::name);
  if (form == forms.end()) fail_internal("{} is not a memory-bound operation", dump(operation.at("name")));
  std::vector<std::string> keys{"type", "out_type", "shape"};
  keys.insert(keys.end(), form->keys.begin(), form->keys.end());
  allow_options(operation, keys);

  MemoryOperation parsed;
  parsed.kind = form->kind;
  parsed.shape = parse_memory_shape(operation.value("shape", form->shape), "\"shape\"");
  parsed.json = {{"name", form->name},
                 {"type", choose_type(operation, "type", {"f32", "f16", "bf16"})},
                 {"shape", memory_shape_json(parsed.shape)}};
  if (form->name == "cross_entropy") {
    parse_cross_entropy(parsed);
    parse_out_type(operation, parsed);
    return parsed;
  }
  parse_core(operation, parsed);
  parse_out_type(operation, parsed);
  parse_memory_stages(operation, parsed);
  if (parsed.kind == MemoryOperation::Kind::window) check_window_stages(parsed);
  return parsed;
}

std::vector<OperationKind> memory_operations() {
  std::vector<OperationKind> kinds;
  for (const MemoryForm& form : memory_forms()) {
    kinds.push_back({form.name, define_memory_operation, memory_reference});
  }
  kinds.push_back({"loss", define_loss, memory_reference});
  return kinds;
}

}  // namespace kf
