#include <algorithm>

#include "base/error.hpp"
#include "base/rounding.hpp"
#include "task/scalar.hpp"
#include "task/source/planner.hpp"

namespace kf {
namespace {

using PlannedKind = PlannedArgument::Kind;

constexpr std::size_t device_pointer_bytes = 8;

void pad_to(std::vector<std::uint8_t>& bytes, std::size_t alignment) {
  bytes.resize(round_up(bytes.size(), alignment));
}

/// Lays the members out as C does, and returns the struct's alignment.
std::size_t lay_out_struct(const std::vector<LaunchArgument>& members, const Bindings& bindings,
                           PlannedArgument& structure) {
  std::size_t widest = 1;
  for (const LaunchArgument& member : members) {
    PlannedArgument part;
    std::size_t alignment = 0;
    if (member.kind == PlannedKind::structure) {
      alignment = lay_out_struct(member.members, bindings, part);
    } else {
      part = plan_argument(member, bindings);
      if (member.kind != PlannedKind::scalar) part.bytes.resize(device_pointer_bytes);
      if (member.kind == PlannedKind::buffer) part.pointers.push_back({0, part.name});
      if (member.kind == PlannedKind::buffer && member.value) {
        // Whoever launches adds the buffer's address to these bytes.
        const std::int64_t elements = evaluate_element_count(*member.value, part.type, bindings);
        part.bytes = encode_scalar({elements * traits(part.type).bytes}, DataType::i64);
      }
      alignment = part.bytes.size();
    }
    pad_to(structure.bytes, alignment);
    for (const PlannedArgument::Pointer& pointer : part.pointers) {
      structure.pointers.push_back({structure.bytes.size() + pointer.offset, pointer.buffer});
    }
    structure.bytes.insert(structure.bytes.end(), part.bytes.begin(), part.bytes.end());
    widest = std::max(widest, alignment);
  }
  pad_to(structure.bytes, widest);
  return widest;
}

DataType natural_type(const Expression& expression, const Bindings& bindings) {
  return std::holds_alternative<double>(expression.evaluate(bindings).data) ? DataType::f32 : DataType::i32;
}

}  // namespace

PlannedArgument plan_argument(const LaunchArgument& argument, const Bindings& bindings) {
  PlannedArgument planned;
  planned.kind = argument.kind;
  planned.text = argument.text;
  planned.type = argument.type.value_or(planned.type);
  if (argument.kind == PlannedKind::buffer || argument.kind == PlannedKind::tensor_map)
    planned.name = argument.text;
  if (argument.kind == PlannedKind::structure) lay_out_struct(argument.members, bindings, planned);
  if (argument.kind == PlannedKind::scalar) {
    if (!argument.type) planned.type = natural_type(*argument.value, bindings);
    planned.bytes = encode_scalar(evaluate_scalar(*argument.value, planned.type, bindings), planned.type);
  }
  if (argument.kind == PlannedKind::local) {
    planned.local_bytes =
        evaluate_element_count(*argument.value, planned.type, bindings) * traits(planned.type).bytes;
    // OpenCL refuses a local argument of no bytes.
    planned.local_bytes = std::max<std::int64_t>(planned.local_bytes, traits(planned.type).bytes);
  }
  return planned;
}

}  // namespace kf
