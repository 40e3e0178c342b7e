#include "task/reading/json_field.hpp"

#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "task/words.hpp"

namespace kf {

JsonField::JsonField(const Json& json, std::string origin, std::string path)
    : json_(&json), origin_(std::move(origin)), path_(std::move(path)) {}

std::string JsonField::place() const {
  return path_.empty() ? origin_ : fmt::format("{}: {}", origin_, path_);
}

void JsonField::fail(std::string_view cause) const {
  fail_input("{}: {}", place(), cause);
}

void JsonField::fail_type(std::string_view wanted) const {
  fail(fmt::format("expected {}, not {}", wanted, abbreviate(dump(*json_), 60)));
}

JsonField JsonField::member(const std::string& key, const Json& value) const {
  return {value, origin_, fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", abbreviate(key, 60))};
}

std::optional<JsonField> JsonField::find(const std::string& key) const {
  if (!json_->is_object()) fail_type("an object");
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return member(key, *found);
}

JsonField JsonField::at(const std::string& key) const {
  const std::optional<JsonField> found = find(key);
  if (!found) fail(fmt::format("\"{}\" is missing", key));
  return *found;
}

std::vector<std::pair<std::string, JsonField>> JsonField::members() const {
  if (!json_->is_object()) fail_type("an object");
  std::vector<std::pair<std::string, JsonField>> fields;
  for (const auto& [key, value] : json_->items()) fields.emplace_back(key, member(key, value));
  return fields;
}

void JsonField::allow_keys(const std::vector<std::string>& keys) const {
  for (const auto& [key, field] : members()) {
    if (!has_item(keys, key))
      fail(fmt::format("unknown key \"{}\"{}", abbreviate(key, 60), suggest(key, keys)));
  }
}

std::vector<JsonField> JsonField::items() const {
  if (!json_->is_array()) return {*this};
  std::vector<JsonField> fields;
  for (const Json& item : *json_)
    fields.emplace_back(item, origin_, fmt::format("{}[{}]", path_, fields.size()));
  return fields;
}

std::vector<JsonField> JsonField::items_at(const std::string& key) const {
  const std::optional<JsonField> found = find(key);
  return found ? found->items() : std::vector<JsonField>{};
}

std::string JsonField::text() const {
  if (!json_->is_string()) fail_type("a text in quotes");
  auto text = json_->get<std::string>();
  if (text.find('\0') != std::string::npos) fail("a text cannot hold a zero byte");
  return text;
}

double JsonField::number() const {
  if (!json_->is_number()) fail_type("a number");
  return json_->get<double>();
}

std::int64_t JsonField::integer() const {
  if (!json_->is_number() || number() != std::floor(number())) fail_type("a whole number");
  if (std::abs(number()) >= 0x1p63) fail("the number does not fit in 64 bits");
  return json_->get<std::int64_t>();
}

DataType JsonField::data_type() const {
  const std::string word = text();
  if (const std::optional<DataType> type = parse_data_type(trim(word))) return *type;
  const std::string lower = to_lower(word);
  const auto mentions = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  if (mentions("tex") || mentions("image") || mentions("surface") || mentions("sampler")) {
    fail("textures, images and surfaces are out of scope; let the kernel read a plain buffer");
  }
  if (mentions("**") || mentions("ptr") || mentions("pointer")) {
    fail(
        "pointers stored in buffers are out of scope; store offsets into one buffer, or pass the buffers in "
        "a struct by value");
  }
  if (mentions("*"))
    fail(R"(give the type of the elements, such as "f32"; a "shape" makes the argument a buffer)");
  fail(fmt::format("unknown type \"{}\"{}", abbreviate(word, 60), suggest(word, data_type_names())));
}

std::size_t JsonField::choice(const std::vector<std::string>& words) const {
  const std::string word = text();
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (to_lower(words[i]) == to_lower(trim(word))) return i;
  }
  fail(fmt::format("unknown value \"{}\"{}", abbreviate(word, 60), suggest(word, words)));
}

std::string JsonField::expression_text() const {
  if (json_->is_string()) return text();
  if (!json_->is_number() && !json_->is_boolean()) fail_type("a number or an expression in quotes");
  // As reals, the ends of the 64-bit types still parse.
  const bool is_huge = json_->is_number() && std::abs(number()) >= 0x1p63;
  return is_huge ? describe(Value{number()}) : dump(*json_);
}

Expression JsonField::expression(const std::vector<std::string>& known_names) const {
  Expression parsed = Expression::parse(expression_text(), place());
  parsed.check_names(known_names);
  return parsed;
}

}  // namespace kf
