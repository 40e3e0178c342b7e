#pragma once

#include <cstdint>
#include <vector>

#include "task/data_type.hpp"
#include "task/expression.hpp"

namespace kf {

/// A whole number of at least `least`.
std::int64_t evaluate_count(const Expression& expression, const Bindings& bindings, std::int64_t least = 0);

/// A count whose size in bytes can be added to others without overflow.
std::int64_t evaluate_element_count(const Expression& expression, DataType type, const Bindings& bindings);

/// A real for a float type, and an integer for the others. Throws bad_input if the type cannot hold it.
Value evaluate_scalar(const Expression& expression, DataType type, const Bindings& bindings);

/// The bytes that a device reads for a value from evaluate_scalar.
std::vector<std::uint8_t> encode_scalar(const Value& value, DataType type);

}  // namespace kf
