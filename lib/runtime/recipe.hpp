#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "task/candidate.hpp"
#include "task/expr/term.hpp"

namespace kf {

/// Buffers start on this boundary in every check, so a winner is known to be right only there.
constexpr std::int64_t verified_alignment = 256;

/// An expression whose names have become constants or slots.
struct OpenValue {
  expr::Tree tree;
  std::string place;  ///< With the text as written, for messages.

  std::optional<std::int64_t> whole = whole_constant(tree);  ///< Spares a launch the visit to the tree.

  bool is_constant() const { return tree->op == expr::Op::constant; }
  static std::optional<std::int64_t> whole_constant(const expr::Tree& tree);
};

/// The bits that a kernel reads. Throws bad_input if the type cannot hold the number.
std::uint64_t encode_number(expr::Term number, DataType type);
expr::Term decode_number(std::uint64_t bits, DataType type);

/// How to run one binary, for any call: a launch plan with the sizes and scalars left open.
/// kf_kernel_launch evaluates it, and kf export writes it out as C.
struct Recipe {
  struct Scalar {
    std::string name;
    std::size_t argument = 0;
    DataType type = DataType::f32;
    OpenValue value;
    std::optional<std::array<OpenValue, 2>> checked_range;
    bool is_size = false;
    bool is_read = false;  ///< By an expression, and not only passed on.
    std::size_t bytes = traits(type).bytes;
    std::optional<std::uint64_t> own_bits;  ///< Of `value`, if that is constant.
  };
  struct Buffer {
    std::string name;
    std::optional<std::size_t> argument;  ///< Empty for scratch.
    DataType type = DataType::f32;
    bool is_written = false;
    std::vector<OpenValue> dims;
    OpenValue bytes;
  };
  /// A part of a kernel's parameter.
  struct Field {
    enum class Kind : std::uint8_t { buffer, scalar, computed };
    Kind kind = Kind::computed;
    std::size_t offset = 0;
    std::size_t index = 0;  ///< Among the buffers or the scalars.
    DataType type = DataType::i32;
    OpenValue value;                    ///< What is computed, or a buffer's offset in bytes.
    std::optional<std::uint64_t> bits;  ///< Of what is computed, if that is constant.
  };
  struct Parameter {
    PlannedArgument::Kind kind = PlannedArgument::Kind::null;
    std::size_t bytes = 0;  ///< What no field covers is zero. 0 for `{}`, until the signature is known.
    std::vector<Field> fields;
    std::size_t tensor_map = 0;
    OpenValue local_bytes;
  };
  struct Constant {
    std::string symbol;
    Field source;
  };
  struct TensorMap {
    std::string name;
    std::size_t buffer = 0;
    std::vector<OpenValue> dims, strides, box;
    OpenValue swizzle_bytes;
  };
  struct Launch {
    std::string place;
    std::string kernel;
    std::vector<Parameter> parameters;
    OpenValue when, repeat, shared_bytes;
    std::array<OpenValue, 3> grid, block, cluster;
    bool uses_occupancy = false;
    bool cooperative = false;
    bool overlap = false;
    std::vector<std::array<std::size_t, 2>> swaps;
  };

  std::size_t scalar_slot(std::size_t index) const { return size_count + index; }
  std::size_t limit_slot(std::size_t index) const { return size_count + scalars.size() + index; }
  std::size_t let_slot(std::size_t index) const { return slots.size() - lets.size() + index; }
  std::size_t occupancy_slot() const { return let_slot(0) - 1; }

  std::vector<std::string> slots;  ///< The sizes, the scalars, the device's limits, OCCUPANCY and the lets.
  std::size_t size_count = 0;
  std::vector<Scalar> scalars;
  std::vector<OpenValue> lets;
  /// Each `assume` and `require`, and that whatever the binary compiles in still has that value.
  std::vector<OpenValue> conditions;
  std::vector<Buffer> buffers;  ///< The task's, then scratch.
  std::int64_t scratch_alignment = verified_alignment;
  std::vector<std::size_t> zeroed;
  std::vector<Constant> constants;
  std::vector<TensorMap> tensor_maps;
  std::vector<Launch> launches;  ///< Without those that can never run.
};

/// What a recipe leaves open besides the scalars.
enum class Openness : std::uint8_t { scalars, sizes, sizes_and_device };

/// For the binary that `candidate` gives at `point` and `instance`. Throws bad_input as realize does.
Recipe make_recipe(const Task& task, const Candidate& candidate, const Point& point, const Instance& instance,
                   const DeviceInfo& device, Openness openness);

/// The kernel that takes every call which no winner does: the task's own unless that is known to be wrong, or
/// else its reference.
std::optional<SourceText> fallback_source(const Task& task, Language language, bool start_failed);

/// The default knob values, or where a `require` excludes those, the stand-ins that a search starts from.
Point starting_point(const Candidate& candidate, const Instance& instance, const DeviceInfo& device);

}  // namespace kf
