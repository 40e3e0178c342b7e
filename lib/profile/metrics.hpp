#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "task/expression.hpp"

namespace kf {

/// A name and the ways to compute it, of which the first that has all it needs is taken.
struct MetricDefinition {
  std::string name;
  std::vector<Expression> ways;
};

/// Why something could not be computed.
struct Unknown {
  std::string metric;
  std::string reason;
};

/// The names that rules see at one launch, or for a whole run. Whatever depends on an unknown one is unknown.
class Metrics {
 public:
  void set(const std::string& name, Value value);
  /// Does nothing if the name has a value or a reason already.
  void set_unknown(const std::string& name, const std::string& reason);
  void define(const MetricDefinition& definition);

  std::optional<double> number(const std::string& name) const;
  /// Empty if all its names have values.
  std::optional<Unknown> lack(const Expression& expression) const;
  /// Empty if a name is unknown, or if it has no value here, as after a division by zero.
  std::optional<Value> evaluate(const Expression& expression) const;
  std::optional<double> evaluate_number(const Expression& expression) const;

  const Bindings& values() const { return values_; }
  const std::map<std::string, std::string>& unknown() const { return unknown_; }

 private:
  Bindings values_;
  std::map<std::string, std::string> unknown_;
};

/// Empty for text and lists.
std::optional<double> as_number(const Value& value);

}  // namespace kf
