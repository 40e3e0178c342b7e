#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "task/fixed_data.hpp"
#include "task/reading/t1.hpp"
#include "task/reading/task_file.hpp"

namespace kf {
namespace {

struct T1Answer {
  JsonField field;
  std::size_t target = 0;  ///< Among the task's arguments.
  Argument contents;
};

std::size_t find_t1_target(const JsonField& field, const T1Reading& reading) {
  const std::string name = field.expression_text();
  const auto found = reading.argument_positions.find(name);
  if (found == reading.argument_positions.end()) {
    std::vector<std::string> names;
    names.reserve(reading.argument_positions.size());
    for (const auto& [known, position] : reading.argument_positions) names.push_back(known);
    field.fail(fmt::format("no argument has this name{}", suggest(name, names)));
  }
  const Argument& target = reading.task.arguments[found->second];
  if (target.is_scalar() || target.access == Access::in) field.fail("this argument is not an output");
  return found->second;
}

/// Empty for a method that has no counterpart for single elements.
std::optional<Tolerance> read_t1_tolerance(const JsonField& field) {
  enum Method : std::uint8_t { summed, absolute, relative };
  const std::optional<JsonField> threshold = field.find("ValidationThreshold");
  if (!threshold) return std::nullopt;
  const double limit = threshold->expression({}).number({});
  if (limit < 0) threshold->fail("a threshold cannot be negative");
  const std::optional<JsonField> given = field.find("ValidationMethod");
  const std::size_t method =
      given ? given->choice({"AbsoluteDifference", "SideBySideComparison", "SideBySideRelativeComparison"})
            : std::size_t{absolute};
  if (method == summed) return std::nullopt;
  return method == relative ? Tolerance{.rtol = limit} : Tolerance{.atol = limit};
}

T1Answer read_t1_answer(const JsonField& field, const T1Reading& reading) {
  enum Fill : std::uint8_t { constant, generator, binary };
  T1Answer answer{field, find_t1_target(field.at("TargetName"), reading), {}};
  const std::size_t fill = field.at("FillType").choice({"Constant", "Generator", "BinaryRaw"});
  if (fill == binary) {
    answer.contents.file = resolve_data_path(field.at("DataSource"), reading.task);
    answer.contents.file_is_raw = true;
  } else {
    answer.contents.generator =
        fill == constant ? field.at("FillValue").expression({}) : field.at("DataSource").expression({"i"});
  }
  answer.contents.tolerance = read_t1_tolerance(field);
  return answer;
}

void apply_t1_answer(const T1Answer& answer, T1Reading& reading) {
  Argument& target = reading.task.arguments[answer.target];
  reading.task.reference.stated[target.name] = answer.contents;
  if (!traits(target.type).is_float) return;  // KTT compares integers exactly too.
  target.tolerance = answer.contents.tolerance;
  if (const auto threshold = answer.field.find("ValidationThreshold"); threshold && !target.tolerance)
    reading.warn(*threshold, "kf does not sum errors; it holds each element to its own default tolerance");
}

}  // namespace

void read_t1_references(const JsonField& kernel, T1Reading& reading) {
  Task& task = reading.task;
  std::vector<T1Answer> answers;
  try {
    for (const JsonField& field : kernel.items_at("ReferenceArguments"))
      answers.push_back(read_t1_answer(field, reading));
    if (answers.empty()) return;
    if (const Argument* random = find_random_input(task)) {
      kernel.at("ReferenceArguments")
          .fail(fmt::format("the input {} is random, and kf draws other numbers than KTT", random->name));
    }
  } catch (const Error& error) {
    task.warnings.push_back(fmt::format(
        "{}; so kf checks against the kernel at its default values, not against ReferenceArguments",
        error.what()));
    return;
  }
  for (const T1Answer& answer : answers) apply_t1_answer(answer, reading);
  for (Argument& argument : task.arguments) {
    if (argument.access == Access::in || task.reference.stated.contains(argument.name)) continue;
    argument.compare.enabled = false;
    reading.warn(kernel.at("ReferenceArguments"),
                 fmt::format("nothing is given for the output {}, so it is not checked", argument.name));
  }
}

}  // namespace kf
