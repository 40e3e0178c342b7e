#include "task/reading/t1.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/candidate.hpp"
#include "task/expr/term.hpp"
#include "task/limits.hpp"
#include "task/place.hpp"
#include "task/reading/flags.hpp"
#include "task/reading/task_file.hpp"
#include "task/source/scope.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

constexpr std::array<const char*, 3> t1_axes{"X", "Y", "Z"};

/// Values are Python in a string, or plain JSON, which reads the same.
expr::List read_t1_values(const JsonField& field) {
  const Expression values =
      field.json().is_array() ? Expression::parse(dump(field.json()), field.place()) : field.expression({});
  Value value = values.evaluate({});
  if (auto* list = std::get_if<expr::List>(&value.data)) return std::move(*list);
  return {std::move(value)};
}

/// The position of the default among `values`.
std::size_t find_t1_default(const JsonField& parameter, const expr::List& values, const T1Reading& reading) {
  const std::vector<JsonField> given = parameter.items_at("Default");
  if (given.empty()) return 0;
  const Json& json = given[0].json();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const expr::Term value = expr::Term::borrow(values[i]);
    if (json.is_string() ? json == describe(values[i]) || (value.text() != nullptr && json == *value.text())
                         : value.kind != expr::Term::Kind::object &&
                               given[0].expression({}).number({}) == to_real(value)) {
      return i;
    }
  }
  reading.warn(given[0], fmt::format("{} is not among the values, so the first value is the default",
                                     abbreviate(dump(json), 40)));
  return 0;
}

void read_t1_parameter(const JsonField& parameter, T1Reading& reading) {
  const std::string name(trim(parameter.at("Name").text()));
  at_place(parameter.at("Name").place(), [&] { check_new_name(name); });
  expr::List values = read_t1_values(parameter.at("Values"));
  if (values.empty()) parameter.at("Values").fail("a parameter needs at least one value");
  if (const auto type = parameter.find("Type");
      type && is_one_of(to_lower(type->text()), {"float", "double"})) {
    for (Value& value : values) {
      if (const auto* integer = std::get_if<std::int64_t>(&value.data))
        value.data = static_cast<double>(*integer);
    }
  }
  std::vector<std::string> spelled;
  for (const Value& value : values) spelled.push_back(describe(value));
  const auto first =
      spelled.begin() + static_cast<std::ptrdiff_t>(find_t1_default(parameter, values, reading));
  std::rotate(spelled.begin(), first, first + 1);
  reading.directives.push_back({fmt::format("tune {} = {}", name, fmt::join(spelled, ", ")), parameter});
  reading.value_count += values.size();
  if (reading.value_count > limits::knob_values)
    parameter.at("Values").fail(
        fmt::format("the parameters have more values than the limit of {}", limits::knob_values));
  reading.parameters[name] = {std::move(values)};
}

void read_t1_space(const JsonField& space, T1Reading& reading) {
  const std::vector<JsonField> parameters = space.items_at("TuningParameters");
  const std::vector<JsonField> conditions = space.items_at("Conditions");
  if (parameters.size() > limits::knobs || conditions.size() > limits::directives) {
    space.fail(
        fmt::format("the limits are {} parameters and {} conditions", limits::knobs, limits::directives));
  }
  for (const JsonField& parameter : parameters) read_t1_parameter(parameter, reading);
  for (const JsonField& condition : conditions) {
    const JsonField expression = condition.json().is_object() ? condition.at("Expression") : condition;
    reading.directives.push_back({"require " + expression.expression_text(), expression});
  }
}

/// In parentheses, unless it is one word.
std::string t1_operand(const JsonField& field) {
  const std::string text(trim(field.expression_text()));
  return leading_word(text) == text ? text : '(' + text + ')';
}

std::string t1_extent(const JsonField& kernel, const std::string& key, std::size_t axis) {
  const std::optional<JsonField> extent = kernel.at(key).find(t1_axes.at(axis));
  return extent ? t1_operand(*extent) : "1";
}

std::string t1_block_name(std::size_t axis) {
  return "block_size_" + to_lower(t1_axes.at(axis));
}

std::string t1_block(const JsonField& kernel, std::size_t axis, const T1Reading& reading) {
  if (reading.is_kernel_tuner && reading.parameters.contains(t1_block_name(axis))) return t1_block_name(axis);
  return reading.is_kernel_tuner && !kernel.find("LocalSize") ? "1" : t1_extent(kernel, "LocalSize", axis);
}

std::string t1_grid(const JsonField& kernel, std::size_t axis, const T1Reading& reading) {
  const std::string block = t1_block(kernel, axis, reading);
  if (!reading.is_kernel_tuner) {
    const std::optional<JsonField> type = kernel.find("GlobalSizeType");
    const bool counts_threads = type ? type->choice({"OpenCL", "CUDA", "Vulkan"}) == 0
                                     : reading.task.kernel->language == Language::opencl;
    const std::string extent = t1_extent(kernel, "GlobalSize", axis);
    return counts_threads ? fmt::format("cdiv({}, {})", extent, block) : fmt::format("int({})", extent);
  }
  const std::vector<JsonField> problem_size = kernel.items_at("ProblemSize");
  if (axis >= problem_size.size()) return "1";
  const std::string key = fmt::format("GridDiv{}", t1_axes.at(axis));
  std::vector<std::string> divisors;
  for (const JsonField& divisor : kernel.items_at(key)) divisors.push_back(t1_operand(divisor));
  if (divisors.empty()) divisors.push_back(kernel.find(key) ? "1" : block);
  return fmt::format("cdiv({}, {})", t1_operand(problem_size[axis]), fmt::join(divisors, " * "));
}

/// Kernel Tuner defines some macros of its own, and kernels written for it test for them.
void define_kernel_tuner_macros(const JsonField& kernel, T1Reading& reading) {
  const auto define = [&](const std::string& name, const std::string& value) {
    const bool is_taken = reading.parameters.contains(name) ||
                          std::ranges::count(reading.task.arguments, name, &Argument::name) > 0;
    if (is_taken || reading.task.kernel->text.find(name) == std::string::npos) return;
    reading.directives.push_back({fmt::format("let {} = {}", name, value), kernel});
  };
  define("kernel_tuner", "1");
  for (std::size_t axis = 0; axis < t1_axes.size(); ++axis) {
    define(t1_block_name(axis), t1_block(kernel, axis, reading));
    define("grid_size_" + to_lower(t1_axes.at(axis)), t1_grid(kernel, axis, reading));
  }
}

void read_t1_launch(const JsonField& kernel, T1Reading& reading) {
  const std::vector<std::string> arguments = read_t1_arguments(kernel, reading);
  if (reading.is_kernel_tuner) define_kernel_tuner_macros(kernel, reading);
  std::string launch =
      fmt::format("launch {}({})", kernel.at("KernelName").text(), fmt::join(arguments, ", "));
  for (const auto& [word, extent] : {std::pair{"grid", &t1_grid}, std::pair{"block", &t1_block}}) {
    launch += fmt::format(" {}({}, {}, {})", word, extent(kernel, 0, reading), extent(kernel, 1, reading),
                          extent(kernel, 2, reading));
  }
  if (const auto shared = kernel.find("SharedMemory");
      shared && shared->expression_text() != "0" && reading.task.kernel->language == Language::cuda) {
    launch += fmt::format(" shared({})", shared->expression_text());
  }
  reading.directives.push_back({launch, kernel});
}

void read_t1_options(const JsonField& kernel, T1Reading& reading) {
  std::vector<std::string> options;
  for (const JsonField& option : kernel.items_at("CompilerOptions")) options.push_back(option.text());
  for (const std::string& option : normalize_flags(options)) {
    try {
      const bool is_for_opencl =
          is_one_of(option.substr(0, 2), {"-D", "-I", "-w"}) || option.starts_with("-cl-");
      if (reading.task.kernel->language == Language::opencl && !is_for_opencl)
        fail_input("{}: OpenCL has no such flag", abbreviate(option, 60));
      add_flag(option, reading.task);
    } catch (const Error& error) {
      reading.warn(kernel.at("CompilerOptions"), fmt::format("left out {}", error.what()));
    }
  }
}

void read_t1_budget(const JsonField& field, Task& task) {
  const std::array kinds{&task.budget.time_s, &task.budget.trials, &task.budget.fraction};
  try {
    std::optional<double>& limit =
        *kinds.at(field.at("Type").choice({"TuningDuration", "ConfigurationCount", "ConfigurationFraction"}));
    const double value = field.at("BudgetValue").expression({}).number({});
    constexpr double largest = 1e9;
    if (value <= 0) field.at("BudgetValue").fail("a budget must be above 0");
    limit = std::min(limit.value_or(largest), value);
  } catch (const Error& error) {
    task.warnings.push_back(fmt::format("{}; this budget is left out", error.what()));
  }
}

void warn_of_unapplied_settings(const JsonField& root, const T1Reading& reading) {
  if (const auto search = root.find("Search"))
    reading.warn(*search, "kf does not apply this; give --strategy");
  const std::optional<JsonField> kernel = root.find("KernelSpecification");
  if (!kernel) return;
  if (const auto device = kernel->find("Device"))
    reading.warn(*device, "kf does not apply this; give --device");
}

/// Moves the pending directives into the kernel, and checks all that it then has.
void apply_t1_directives(T1Reading& reading) {
  for (const T1Directive& directive : reading.directives)
    append_directive(*reading.task.kernel, directive.text, directive.field);
  Candidate::parse(*reading.task.kernel, reading.task);
}

void read_t1_kernel(const JsonField& kernel, T1Reading& reading) {
  Task& task = reading.task;
  reading.is_kernel_tuner = kernel.find("ProblemSize").has_value();
  const auto language = static_cast<Language>(kernel.at("Language").choice({"CUDA", "OpenCL"}));
  const JsonField file = kernel.at("KernelFile");
  task.kernel = at_place(file.place(), [&] { return load_source(resolve_path(file, task), language); });
  read_t1_options(kernel, reading);
  read_t1_launch(kernel, reading);
  instantiate(task, {});
  apply_t1_directives(reading);
  read_t1_references(kernel, reading);
}

}  // namespace

void read_t1_file(const JsonField& root, Task& task) {
  task.shapes = {{}};
  T1Reading reading{task, {}, {}};
  read_t1_space(root.at("ConfigurationSpace"), reading);
  for (const JsonField& budget : root.items_at("Budget")) read_t1_budget(budget, task);
  warn_of_unapplied_settings(root, reading);
  const std::vector<T1Directive> space = reading.directives;
  try {
    read_t1_kernel(root.at("KernelSpecification"), reading);
  } catch (const Error& error) {
    // Published files often describe a true space around a kernel that is absent or misdescribed.
    task.why_unrunnable = error.what();
    task.arguments.clear();
    task.kernel = {task.origin, "", task.kernel ? task.kernel->language : Language::cuda, {}};
    reading.directives = space;
    apply_t1_directives(reading);
    task.warnings.push_back(fmt::format("{}; the space can be counted, but not tuned", error.what()));
  }
}

}  // namespace kf
