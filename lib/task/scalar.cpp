#include "task/scalar.hpp"

#include <cmath>
#include <cstring>

#include "base/error.hpp"
#include "task/kernels/number_formats.h"

namespace kf {

std::int64_t evaluate_count(const Expression& expression, const Bindings& bindings, std::int64_t least) {
  const std::int64_t count = expression.integer(bindings);
  if (count < least)
    expression.fail(fmt::format("this is {}, but must be at least {}", count, least), bindings);
  return count;
}

std::int64_t evaluate_element_count(const Expression& expression, DataType type, const Bindings& bindings) {
  constexpr std::int64_t most_bytes = std::int64_t{1} << 44;
  const std::int64_t count = evaluate_count(expression, bindings);
  if (count > most_bytes / traits(type).bytes)
    expression.fail(fmt::format("no device holds {} elements", count), bindings);
  return count;
}

Value evaluate_scalar(const Expression& expression, DataType type, const Bindings& bindings) {
  const DataTypeTraits& limits = traits(type);
  const double number = expression.number(bindings);
  const int code = static_cast<int>(type);
  const bool fits = limits.is_float
                        ? std::isfinite(kf_decode(code, kf_encode(code, number)))
                        : number >= limits.lowest && (limits.bytes == 8 || number <= limits.highest);
  if (!fits) {
    expression.fail(fmt::format("{} does not fit in {}{}", number, limits.name,
                                type == DataType::i32 ? "; use a wider type, as in i64(M * N)" : ""),
                    bindings);
  }
  return limits.is_float ? Value{number} : Value{expression.integer(bindings)};
}

std::vector<std::uint8_t> encode_scalar(const Value& value, DataType type) {
  const kf_u64 bits = traits(type).is_float ? kf_encode(static_cast<int>(type), std::get<double>(value.data))
                                            : static_cast<kf_u64>(std::get<std::int64_t>(value.data));
  std::vector<std::uint8_t> bytes(traits(type).bytes);
  std::memcpy(bytes.data(), &bits, bytes.size());
  return bytes;
}

}  // namespace kf
