#include "profile/metrics.hpp"

#include <cmath>

#include "base/error.hpp"

namespace kf {

std::optional<double> as_number(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value.data)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value.data)) return *real;
  return std::nullopt;
}

void Metrics::set(const std::string& name, Value value) {
  unknown_.erase(name);
  values_[name] = std::move(value);
}

void Metrics::set_unknown(const std::string& name, const std::string& reason) {
  if (!values_.contains(name)) unknown_.emplace(name, reason);
}

void Metrics::define(const MetricDefinition& definition) {
  for (const Expression& way : definition.ways) {
    if (std::optional<Value> value = evaluate(way)) return set(definition.name, std::move(*value));
  }
  const std::optional<Unknown> lacking = lack(definition.ways.front());
  set_unknown(definition.name, lacking ? lacking->reason : "it has no meaning for this kernel");
}

std::optional<double> Metrics::number(const std::string& name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? as_number(found->second) : std::nullopt;
}

std::optional<Unknown> Metrics::lack(const Expression& expression) const {
  for (const std::string& name : expression.names()) {
    if (values_.contains(name)) continue;
    const auto reason = unknown_.find(name);
    return Unknown{name, reason != unknown_.end() ? reason->second : "no profiler gave it"};
  }
  return std::nullopt;
}

std::optional<Value> Metrics::evaluate(const Expression& expression) const {
  if (lack(expression)) return std::nullopt;
  try {
    Value value = expression.evaluate(values_);
    if (!std::isfinite(as_number(value).value_or(0))) return std::nullopt;
    return value;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<double> Metrics::evaluate_number(const Expression& expression) const {
  const std::optional<Value> value = evaluate(expression);
  return value ? as_number(*value) : std::nullopt;
}

}  // namespace kf
