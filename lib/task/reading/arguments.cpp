#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "task/instance.hpp"
#include "task/limits.hpp"
#include "task/place.hpp"
#include "task/reading/task_file.hpp"
#include "task/source/brackets.hpp"
#include "task/source/scope.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

void refuse_keys(const JsonField& field, std::initializer_list<const char*> keys, std::string_view cause) {
  for (const char* key : keys) {
    if (const auto found = field.find(key)) found->fail(cause);
  }
}

Argument::Range read_range(const JsonField& field, const Task& task) {
  const std::vector<JsonField> ends = field.items();
  if (ends.size() != 2) field.fail("a range is [low, high]");
  return {ends[0].expression(task.size_names), ends[1].expression(task.size_names)};
}

Argument::Slice read_slice(const JsonField& field, const Task& task) {
  const auto position = [&](std::string_view text) -> std::optional<Expression> {
    if (trim(text).empty()) return std::nullopt;
    Expression expression = Expression::parse(text, field.place());
    expression.check_names(task.size_names);
    return expression;
  };
  const std::string text = field.expression_text();
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) {
    const std::optional<Expression> index = position(text);
    if (!index) field.fail(R"(a slice is "start:stop", or ":" for a whole axis)");
    // The element after -1 is the end, which no negative number names.
    return {index, position(fmt::format("({}) + 1 or 2 ** 62", text))};
  }
  if (text.find(':', colon + 1) != std::string::npos) field.fail("a slice is \"start:stop\", without a step");
  return {position(std::string_view(text).substr(0, colon)),
          position(std::string_view(text).substr(colon + 1))};
}

void read_count(const JsonField& field, Comparison& compare) {
  const std::string text = field.text();
  const auto element = at_place(field.place(), [&] { return as_application(trim(text), '['); });
  compare.count_buffer = element ? element->word : trim(text);
  if (!is_identifier(compare.count_buffer))
    field.fail("a count is an element of an output, such as \"found[0]\"");
  if (element) compare.count_index = Expression::parse(element->inside, field.place()).integer({});
  if (compare.count_index < 0) field.fail("the index cannot be negative");
}

Comparison read_comparison(const JsonField& field) {
  Comparison compare;
  if (field.json().is_boolean()) {
    compare.enabled = field.json().get<bool>();
    return compare;
  }
  field.allow_keys(task_file_keys("compare"));
  if (const auto count = field.find("count")) read_count(*count, compare);
  if (const auto order = field.find("order")) compare.any_order = order->choice({"exact", "any"}) == 1;
  for (const JsonField& other : field.items_at("with")) compare.with.push_back(other.text());
  if (!compare.with.empty() && !compare.any_order && compare.count_buffer.empty()) {
    field.at("with").fail(R"(this needs "order": "any" or a "count")");
  }
  return compare;
}

/// A scalar that has a size's name is that size.
void tie_to_size(const JsonField& field, const Task& task, Argument& argument) {
  const std::string cause =
      fmt::format("{} is also a size, so its value is the size; leave this out or rename one", argument.name);
  refuse_keys(field, {"range"}, cause);
  for (const Sizes& shape : task.shapes) {
    if (argument.value &&
        argument.value->number(to_bindings(shape)) != static_cast<double>(shape.at(argument.name))) {
      field.at("value").fail(cause);
    }
  }
  argument.value = Expression::parse(argument.name, field.place());
}

void read_scalar(const JsonField& field, const Task& task, Argument& argument) {
  constexpr std::string_view cause =
      "this is for buffers, and an argument without a \"shape\" is a scalar; one element has the shape [1]";
  if (argument.access != Access::in) field.at("access").fail(cause);
  refuse_keys(field, {"file", "region", "compare", "tolerance"}, cause);
  if (const auto value = field.find("value")) argument.value = value->expression(task.size_names);
  if (has_item(task.size_names, argument.name)) tie_to_size(field, task, argument);
  if (!argument.value)
    field.fail(
        fmt::format(R"({} needs a "shape" to be a buffer, or a "value" to be a scalar)", argument.name));
}

void read_buffer(const JsonField& field, const Task& task, Argument& argument) {
  if (has_item(task.size_names, argument.name))
    field.at("name").fail(fmt::format("\"{}\" is already the name of a size", argument.name));
  if (argument.shape.size() > BufferSpec::max_rank)
    field.at("shape").fail(fmt::format("there are more axes than the limit of {}", BufferSpec::max_rank));
  refuse_keys(field, {"value"},
              "this is for scalars; a \"range\" such as [0, 0] fills a buffer with one value");
  if (argument.access == Access::in) {
    refuse_keys(field, {"region", "compare", "tolerance"},
                R"(this is for outputs; add "access": "out" or "inout")");
  }
  if (argument.access == Access::out) {
    refuse_keys(field, {"file"},
                "an output starts with no data; use \"access\": \"inout\", or give expected values under the "
                "reference's \"files\"");
  }
  if (const auto file = field.find("file")) {
    refuse_keys(field, {"range"}, "data from a \"file\" is never randomized, so it takes no range");
    argument.file = resolve_data_path(*file, task);
  }
  for (const JsonField& slice : field.items_at("region")) argument.region.push_back(read_slice(slice, task));
  if (argument.region.size() > argument.shape.size()) {
    field.at("region").fail(
        fmt::format("there are {} slices for {} axes", argument.region.size(), argument.shape.size()));
  }
  if (const auto compare = field.find("compare")) argument.compare = read_comparison(*compare);
  if (const auto tolerance = field.find("tolerance")) argument.tolerance = read_tolerance(*tolerance);
}

Argument read_argument(const JsonField& field, const Task& task) {
  field.allow_keys(task_file_keys("argument"));
  Argument argument;
  argument.name = field.at("name").text();

  argument.type = field.at("type").data_type();
  if (const auto access = field.find("access"))
    argument.access = static_cast<Access>(access->choice({"in", "out", "inout"}));
  for (const JsonField& extent : field.items_at("shape"))
    argument.shape.push_back(extent.expression(task.size_names));
  at_place(field.at("name").place(), [&] { check_new_name(argument.name, !argument.is_scalar()); });
  if (const auto range = field.find("range")) argument.range = read_range(*range, task);
  (argument.is_scalar() ? read_scalar : read_buffer)(field, task, argument);
  return argument;
}

const Argument& find_other_output(const std::vector<Argument>& arguments, const std::string& name,
                                  const Argument& self, const JsonField& field) {
  std::vector<std::string> outputs;
  for (const Argument& other : arguments) {
    if (other.access == Access::in || &other == &self) continue;
    if (other.name == name) return other;
    outputs.push_back(other.name);
  }
  field.fail(fmt::format("\"{}\" is not another output{}", abbreviate(name, 60), suggest(name, outputs)));
}

std::int64_t count_at(const Argument& argument, const Sizes& shape) {
  Task alone;
  alone.arguments = {argument};
  return instantiate(alone, shape).buffers.at(0).count();
}

void check_comparison(const std::vector<Argument>& arguments, const Argument& argument,
                      const JsonField& field, const Task& task) {
  const Comparison& compare = argument.compare;
  if (!compare.count_buffer.empty()) {
    const JsonField count = field.at("compare").at("count");
    const Argument& counter = find_other_output(arguments, compare.count_buffer, argument, count);
    if (traits(counter.type).is_float) count.fail(fmt::format("{} must hold integers", counter.name));
    for (const Sizes& shape : task.shapes) {
      if (compare.count_index >= count_at(counter, shape))
        count.fail(fmt::format("the index lies outside {}", counter.name));
    }
  }
  for (const std::string& name : compare.with) {
    const JsonField with = field.at("compare").at("with");
    const Argument& partner = find_other_output(arguments, name, argument, with);
    for (const Sizes& shape : task.shapes) {
      if (count_at(partner, shape) != count_at(argument, shape))
        with.fail(fmt::format("{} and {} differ in size", name, argument.name));
    }
  }
}

}  // namespace

Tolerance read_tolerance(const JsonField& field) {
  field.allow_keys(task_file_keys("tolerance"));
  if (!field.find("rtol") && !field.find("atol")) field.fail(R"(give "rtol", "atol" or both)");
  const auto amount = [&](const std::string& key) {
    const std::optional<JsonField> found = field.find(key);
    if (found && found->number() < 0) found->fail("a tolerance cannot be negative");
    return found ? found->number() : 0.0;
  };
  return {amount("rtol"), amount("atol")};
}

std::vector<Argument> read_arguments(const JsonField& list, const Task& task) {
  const std::vector<JsonField> fields = list.items();
  if (fields.size() > limits::arguments)
    list.fail(fmt::format("there are more arguments than the limit of {}", limits::arguments));
  std::vector<Argument> arguments;
  for (const JsonField& field : fields) {
    Argument argument = read_argument(field, task);
    if (std::ranges::count(arguments, argument.name, &Argument::name) > 0) {
      field.at("name").fail(fmt::format("\"{}\" is already the name of an argument", argument.name));
    }
    arguments.push_back(std::move(argument));
  }
  for (std::size_t i = 0; i < fields.size(); ++i) check_comparison(arguments, arguments[i], fields[i], task);
  return arguments;
}

}  // namespace kf
