#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "task/data_type.hpp"
#include "task/operations/formula.hpp"
#include "task/task.hpp"

namespace kf {

/// Indices into MemoryOperation::shape.
using Axes = std::vector<std::size_t>;

/// y = after(core(before(inputs))), where the core works along `axes`, reorders the axes, or is absent.
struct MemoryOperation {
  enum class Kind : std::uint8_t { pointwise, transpose, reduce, scan, normalize };

  struct Input {
    std::string name;
    DataType type = DataType::f32;
    std::vector<std::string> shape;  ///< Empty for a scalar.
  };

  /// What one of a formula's names stands for.
  struct Operand {
    enum class Source : std::uint8_t { tensor, scalar, size, core };

    Source source = Source::core;
    std::size_t index = 0;  ///< Into `inputs`; for a size, into `shape`.
    Axes axes;              ///< Those along which a tensor varies, in its memory order.
  };

  struct Stage {
    Formula formula;
    std::vector<Operand> operands;  ///< One for each of the formula's names.
  };

  Json json;  ///< With every default filled in.
  Kind kind = Kind::pointwise;
  /// The fold of a reduction or a scan, or softmax, log_softmax, layernorm or rmsnorm.
  std::string core;
  std::vector<std::string> shape;  ///< Names of sizes, and numbers.
  Axes axes;                       ///< Ascending.
  std::vector<Input> inputs;       ///< The task's arguments are these and then y.
  Stage before, after;
  DataType out_type = DataType::f32;
  std::vector<std::string> out_shape;
  Axes out_axes;  ///< In y's memory order.
  double eps = 0;
  double correction = 0;  ///< What var and std take from the count.
  bool reverse = false;
  bool exclusive = false;

  Axes all_axes() const;
  /// The axes that are not in `excluded`, ascending.
  Axes axes_except(const Axes& excluded) const;
  /// The product of the extents, as an expression over the sizes.
  std::string extent(const Axes& of) const;
  /// The inputs, y, and each extent as an i64, for a launch directive.
  std::string launch_arguments() const;
};

/// Whether parse_memory_operation() takes an operation of this name.
bool is_memory_operation(const Json& name);
/// Takes a task's `operation`, with or without its defaults. Throws bad_input.
MemoryOperation parse_memory_operation(const Json& operation);
/// Reads "inputs" and the formulas, once the rest of `parsed` is set.
void parse_memory_stages(const Json& operation, MemoryOperation& parsed);
/// A list of size names and positive whole numbers. `what` opens messages.
std::vector<std::string> parse_memory_shape(const Json& shape, const std::string& what);

SourceText memory_reference(const Json& operation, Language language);

}  // namespace kf
