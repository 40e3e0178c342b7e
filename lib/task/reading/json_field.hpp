#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "task/data_type.hpp"
#include "task/expression.hpp"

namespace kf {

/// JSON as people write it, with comments and trailing commas. Refuses a key that comes twice.
/// Throws bad_input with `origin`, the line and the cause.
Json parse_user_json(std::string_view text, const std::string& origin);

/// A value in a user's JSON, with its place. Every accessor throws bad_input with the place and the cause.
class JsonField {
 public:
  /// Borrows `json`.
  JsonField(const Json& json, std::string origin, std::string path = {});

  const Json& json() const { return *json_; }
  /// "task.json: args[2].shape"
  std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;

  /// Empty if the key is absent or null.
  std::optional<JsonField> find(const std::string& key) const;
  JsonField at(const std::string& key) const;
  std::vector<std::pair<std::string, JsonField>> members() const;
  void allow_keys(const std::vector<std::string>& keys) const;
  /// A value that is not a list counts as a list of one.
  std::vector<JsonField> items() const;
  /// The items under `key`; none if it is absent.
  std::vector<JsonField> items_at(const std::string& key) const;

  std::string text() const;
  double number() const;
  std::int64_t integer() const;
  DataType data_type() const;
  /// The position of the text among `words`, ignoring case.
  std::size_t choice(const std::vector<std::string>& words) const;
  /// Of a number, a boolean or a text.
  std::string expression_text() const;
  Expression expression(const std::vector<std::string>& known_names) const;

 private:
  [[noreturn]] void fail_type(std::string_view wanted) const;
  JsonField member(const std::string& key, const Json& value) const;

  const Json* json_;
  std::string origin_;
  std::string path_;
};

}  // namespace kf
