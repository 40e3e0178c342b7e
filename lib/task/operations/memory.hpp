#pragma once

#include <array>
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
  enum class Kind : std::uint8_t { pointwise, transpose, reduce, scan, normalize, window };

  struct Input {
    std::string name;
    DataType type = DataType::f32;
    std::vector<std::string> shape;  ///< Empty for a scalar.
    Json range{};                    ///< Where the operation itself sets one.
  };

  /// What one of a formula's names stands for.
  struct Operand {
    /// `picked` is the element of the line that the last input names, or -infinity if there is none.
    enum class Source : std::uint8_t { tensor, scalar, size, core, picked };

    Source source = Source::core;
    std::size_t index = 0;  ///< Into `inputs`; for a size, into `shape`.
    Axes axes;              ///< Those along which a tensor varies, in its memory order.
  };

  struct Stage {
    Formula formula;
    std::vector<Operand> operands;  ///< One for each of the formula's names.
  };

  /// How a window moves along one axis.
  struct Window {
    std::int64_t size = 1, stride = 1, padding = 0, dilation = 1;
    std::string extent = "1", out_extent = "1";  ///< Expressions over the sizes.

    std::int64_t span() const { return ((size - 1) * dilation) + 1; }
  };

  Json json;  ///< With every default filled in.
  Kind kind = Kind::pointwise;
  /// A fold, or softmax, log_softmax, layernorm, rmsnorm or depthwise. To normalize by a fold is to give
  /// every element its line's result.
  std::string core;
  std::vector<std::string> shape;  ///< Names of sizes, and numbers.
  Axes axes;                       ///< Ascending.
  Axes affine_axes;                ///< Those that a weight and a bias span.
  std::vector<Input> inputs;       ///< The task's arguments are these, y, and any statistics.
  Stage before, after;
  DataType out_type = DataType::f32;
  std::vector<std::string> out_shape;
  Axes out_axes;  ///< In y's memory order.
  double eps = 0;
  double correction = 0;  ///< What var and std take from the count.
  bool reverse = false;
  bool exclusive = false;
  bool has_statistics = false;    ///< Each line's mean and variance are outputs too.
  std::array<Window, 3> windows;  ///< The last of them belong to `axes`, and the others do nothing.
  bool counts_padding = false;    ///< In a window's mean.

  Axes all_axes() const;
  /// The axes that are not in `excluded`, ascending.
  Axes axes_except(const Axes& excluded) const;
  /// The product of the extents, as an expression over the sizes.
  std::string extent(const Axes& of) const;
  /// The index in `inputs` of one that exists.
  std::size_t input_index(std::string_view name) const;
  /// The arguments, and each extent as an i64, for a launch directive.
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
/// Throws bad_input for a name of a size or an input that the generated directives could not pass on.
void check_operation_name(const std::string& name);

/// Reads the keys of pool and depthwise, once `parsed` has its shape and axes.
void parse_windows(const Json& operation, MemoryOperation& parsed);
/// Throws bad_input unless the formulas, x apart, are the same all along the window's axes.
void check_window_stages(const MemoryOperation& parsed);

/// The reduce or pointwise operation that a `loss` stands for.
Json expand_loss(const Json& operation);
/// Sets the core, the inputs and the stages, once `parsed` has its shape and type.
void parse_cross_entropy(MemoryOperation& parsed);

SourceText memory_reference(const Json& operation, Language language);

}  // namespace kf
