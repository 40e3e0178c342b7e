#include "runtime/work.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/error.hpp"
#include "base/rounding.hpp"
#include "task/kernels/number_formats.h"
#include "task/limits.hpp"

namespace kf {
namespace {

using expr::Term;

constexpr std::int64_t most_buffer_bytes = std::int64_t{1} << 60;
/// Drivers take extents as 32-bit numbers, and would launch the low bits of a larger one.
constexpr std::int64_t most_extent = std::numeric_limits<std::int32_t>::max();

[[noreturn]] void refuse_count(std::int64_t value, std::int64_t least, std::int64_t most) {
  fail_input("this is {}, but must be from {} to {}", value, least, most);
}

}  // namespace

Work::Work(const LoadedKernel& loaded, const Call& given)
    : kernel(loaded),
      call(given),
      recipe_(loaded.recipe),
      slots_(take<Term>(recipe_.slots.size())),
      interpreter_(std::span<const Term>(slots_)) {}

void* Work::take_from_heap(std::size_t bytes) {
  return overflow_.emplace_back((bytes / sizeof(Block)) + 1).data();
}

inline Term Work::evaluate(const OpenValue& formula) {
  evaluating_ = &formula;
  return formula.whole ? Term::of_integer(*formula.whole) : interpreter_.evaluate(*formula.tree);
}

inline std::int64_t Work::count(const OpenValue& formula, std::int64_t least, std::int64_t most) {
  const Term term = evaluate(formula);
  const std::int64_t value = term.kind == Term::Kind::integer ? term.integer : expr::to_integer(term);
  if (value < least || value > most) refuse_count(value, least, most);
  return value;
}

std::uint64_t Work::own_bits(const Recipe::Scalar& scalar) {
  return scalar.own_bits ? *scalar.own_bits : encode_number(evaluate(scalar.value), scalar.type);
}

std::uint64_t Work::bits_of(const Recipe::Field& field) {
  if (field.kind == Recipe::Field::Kind::scalar) return scalars_[field.index];
  return field.bits ? *field.bits : encode_number(evaluate(field.value), field.type);
}

void Work::read_inputs() {
  std::ranges::transform(call.sizes, slots_.begin(), Term::of_integer);
  scalars_ = take<std::uint64_t>(recipe_.scalars.size());
  for (std::size_t index = 0; index < scalars_.size(); ++index) {
    const Recipe::Scalar& scalar = recipe_.scalars[index];
    const void* given = call.arguments != nullptr ? call.arguments[scalar.argument] : nullptr;
    std::uint64_t& bits = scalars_[index];
    if (given != nullptr) {
      std::memcpy(&bits, given, scalar.bytes);
    } else {
      bits = own_bits(scalar);
    }
    if (scalar.is_size && bits != own_bits(scalar))
      fail_input("the argument {} differs from the size of that name", scalar.name);
    if (!scalar.is_read) continue;
    // The checks computed with the task's value as written, before it was rounded to its type.
    slots_[recipe_.scalar_slot(index)] = traits(scalar.type).is_float && bits == own_bits(scalar)
                                             ? Term::of_real(expr::to_real(evaluate(scalar.value)))
                                             : decode_number(bits, scalar.type);
  }
  for (std::size_t index = 0; index < recipe_.lets.size(); ++index)
    slots_[recipe_.let_slot(index)] = evaluate(recipe_.lets[index]);
}

void Work::place_buffers() {
  buffers = take<Buffer>(recipe_.buffers.size());
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const Recipe::Buffer& wanted = recipe_.buffers[index];
    Buffer& buffer = buffers[index];
    buffer.bytes = count(wanted.bytes, 0, most_buffer_bytes - scratch_bytes);
    if (wanted.argument) {
      if (call.arguments != nullptr) buffer.handle = call.arguments[*wanted.argument];
    } else if (buffer.bytes > 0) {
      buffer.scratch_offset = round_up(scratch_bytes, recipe_.scratch_alignment);
      scratch_bytes = buffer.scratch_offset + buffer.bytes;
    }
  }
}

/// False if there is nothing to launch.
bool Work::plan_geometry(std::size_t index, Launch& launch) {
  const Recipe::Launch& wanted = recipe_.launches[index];
  const LoadedKernel::Function& function = kernel.functions[index];
  if (!evaluate(wanted.when).is_true()) return false;
  launch.recipe = &wanted;
  launch.function = function.handle;
  const auto plan_grid = [&](std::int64_t occupancy) {
    slots_[recipe_.occupancy_slot()] = Term::of_integer(occupancy);
    for (std::size_t axis = 0; axis < 3; ++axis) launch.grid[axis] = count(wanted.grid[axis], 0, most_extent);
    return launch.grid[0] > 0 && launch.grid[1] > 0 && launch.grid[2] > 0;
  };
  launch.repeat = count(wanted.repeat, 0, limits::repeat);
  if (!plan_grid(std::max(function.occupancy, 1)) || launch.repeat == 0) return false;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    launch.block[axis] = count(wanted.block[axis], 1, 1 << 20);
    launch.cluster[axis] = count(wanted.cluster[axis], 1, most_extent);
  }
  launch.shared_bytes = count(wanted.shared_bytes, 0, most_extent);
  if (wanted.uses_occupancy && function.occupancy == 0 && function.handle != nullptr) {
    const std::int64_t threads = launch.block[0] * launch.block[1] * launch.block[2];
    plan_grid(kernel.module->occupancy(function.handle, threads, launch.shared_bytes));
  }
  return true;
}

void* Work::plan_tensor_map(std::size_t index) {
  TensorMap& map = tensor_maps[index];
  if (map.encoded != nullptr) return map.encoded;
  map.recipe = &recipe_.tensor_maps[index];
  map.encoded = take<Block>(1).data();
  map.is_blank = index < kernel.blank_maps.size() && !kernel.blank_maps[index].empty();
  if (map.is_blank) return std::memcpy(map.encoded, kernel.blank_maps[index].data(), sizeof(Block));
  const auto counts = [&](const std::vector<OpenValue>& formulas) {
    const std::span<std::int64_t> values = take<std::int64_t>(formulas.size());
    for (std::size_t axis = 0; axis < values.size(); ++axis)
      values[axis] = count(formulas[axis], 0, most_buffer_bytes);
    return values;
  };
  const Recipe::TensorMap& wanted = *map.recipe;
  if (wanted.box.size() != wanted.dims.size()) fail_input("the box of {} has the wrong rank", wanted.name);
  map.dims = counts(wanted.dims);
  map.strides = counts(wanted.strides);
  map.box = counts(wanted.box);
  map.swizzle_bytes = static_cast<int>(count(wanted.swizzle_bytes, 0, 128));
  return map.encoded;
}

void Work::plan_parameters(Launch& launch) {
  const std::vector<Recipe::Parameter>& wanted = launch.recipe->parameters;
  std::size_t fields = 0;
  for (const Recipe::Parameter& parameter : wanted) fields += parameter.fields.size();
  launch.parameters = take<void*>(wanted.size());
  launch.parameter_bytes = take<std::size_t>(wanted.size());
  const std::span<Patch> patches = take<Patch>(fields);
  std::size_t patch_count = 0;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const Recipe::Parameter& parameter = wanted[index];
    launch.parameter_bytes[index] = parameter.bytes;
    if (parameter.kind == PlannedArgument::Kind::local) {
      launch.parameter_bytes[index] = count(parameter.local_bytes, 1, most_extent);
      continue;
    }
    if (parameter.kind == PlannedArgument::Kind::tensor_map) {
      launch.parameters[index] = plan_tensor_map(parameter.tensor_map);
      continue;
    }
    // With a word to spare: fields come in order, so each can be written as a whole word.
    auto* bytes = reinterpret_cast<std::byte*>(take<std::uint64_t>((parameter.bytes / 8) + 2).data());
    launch.parameters[index] = bytes;
    for (const Recipe::Field& field : parameter.fields) {
      if (field.kind == Recipe::Field::Kind::buffer) {
        patches[patch_count++] = {bytes + field.offset, field.index,
                                  count(field.value, -most_buffer_bytes, most_buffer_bytes)};
      } else {
        const std::uint64_t bits = bits_of(field);
        std::memcpy(bytes + field.offset, &bits, sizeof bits);
      }
    }
  }
  launch.patches = patches.first(patch_count);
}

Objection Work::plan() {
  try {
    read_inputs();
    for (const OpenValue& condition : recipe_.conditions) {
      if (!evaluate(condition).is_true()) return {Objection::Kind::requirement, &condition.place};
    }
    place_buffers();
    constants = take<std::uint64_t>(recipe_.constants.size());
    for (std::size_t index = 0; index < constants.size(); ++index) {
      const Recipe::Field& source = recipe_.constants[index].source;
      if (source.kind != Recipe::Field::Kind::buffer) constants[index] = bits_of(source);
    }
    tensor_maps = take<TensorMap>(recipe_.tensor_maps.size());
    const std::span<Launch> room = take<Launch>(recipe_.launches.size());
    std::size_t planned = 0;
    for (std::size_t index = 0; index < room.size(); ++index) {
      Launch& launch = room[planned];
      if (!plan_geometry(index, launch)) continue;
      if (launch.function == nullptr) return {Objection::Kind::requirement, &launch.recipe->place};
      plan_parameters(launch);
      ++planned;
    }
    launches = room.first(planned);
    return {};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input || evaluating_ == nullptr) throw;
    fail_input("{}: {}", evaluating_->place, error.what());
  }
}

Objection Work::check_memory(const HostDevice& device) {
  if (call.arguments == nullptr) return {};
  locations_ = take<HostDevice::Location>(buffers.size() + 1);
  for (std::size_t index = 0; index < buffers.size() && recipe_.buffers[index].argument; ++index) {
    const Buffer& buffer = buffers[index];
    const std::string& name = recipe_.buffers[index].name;
    if (buffer.bytes == 0) continue;
    if (buffer.handle == nullptr) fail_input("the argument {} is null", name);
    locations_[index] = device.locate(buffer.handle);
    if (const std::int64_t capacity = locations_[index].capacity; capacity >= 0 && capacity < buffer.bytes)
      fail_input("the argument {} holds {} bytes, and these sizes need {}", name, capacity, buffer.bytes);
  }
  if (scratch_bytes == 0 || !device.takes_scratch()) return {};
  if (call.scratch == nullptr || call.scratch_bytes < static_cast<std::size_t>(scratch_bytes))
    return {Objection::Kind::scratch};
  const HostDevice::Location scratch = device.locate(call.scratch);
  if (scratch.start % verified_alignment != 0 || (scratch.capacity >= 0 && scratch.capacity < scratch_bytes))
    return {Objection::Kind::scratch};
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (!recipe_.buffers[index].argument)
      locations_[index] = {scratch.owner, scratch.start + buffers[index].scratch_offset};
  }
  return {};
}

bool Work::is_verified(std::size_t index) {
  const Recipe::Scalar& scalar = recipe_.scalars[index];
  if (scalars_[index] == own_bits(scalar)) return true;
  if (!scalar.checked_range) return false;
  const double value = expr::to_real(decode_number(scalars_[index], scalar.type));
  const double low = expr::to_real(evaluate(scalar.checked_range->front()));
  const double high = expr::to_real(evaluate(scalar.checked_range->back()));
  if (value >= low && value <= high) return true;
  // The checks rounded the range's ends to the type.
  const int type = static_cast<int>(scalar.type);
  return traits(scalar.type).is_float && std::isfinite(value) &&
         scalars_[index] == kf_encode(type, value < low ? low : high);
}

Objection Work::find_unverified() {
  if (call.arguments == nullptr) return {};
  for (std::size_t index = 0; index < scalars_.size(); ++index) {
    if (!is_verified(index)) return {Objection::Kind::scalar, &recipe_.scalars[index].name};
  }
  for (std::size_t one = 0; one < buffers.size(); ++one) {
    const HostDevice::Location& first = locations_[one];
    if (buffers[one].bytes == 0 || (first.owner == 0 && first.start == 0)) continue;
    if (first.start % verified_alignment != 0)
      return {Objection::Kind::alignment, &recipe_.buffers[one].name};
    for (std::size_t other = 0; other < one; ++other) {
      const HostDevice::Location& second = locations_[other];
      // Inputs are never written, so they may share memory.
      if ((recipe_.buffers[one].is_written || recipe_.buffers[other].is_written) &&
          first.owner == second.owner && first.start < second.start + buffers[other].bytes &&
          second.start < first.start + buffers[one].bytes) {
        return {Objection::Kind::aliasing, &recipe_.buffers[other].name, &recipe_.buffers[one].name};
      }
    }
  }
  return {};
}

void Work::bind(const Launch& launch) const {
  for (const Patch& patch : launch.patches) {
    const auto address = std::bit_cast<std::uintptr_t>(buffers[patch.buffer].handle) + patch.offset_bytes;
    std::memcpy(patch.place, &address, sizeof address);
  }
}

void Work::swap_buffers(const Launch& launch) const {
  if (launch.recipe->swaps.empty()) return;
  for (const auto& [one, other] : launch.recipe->swaps) {
    for (Patch& patch : launch.patches) {
      if (patch.buffer == one || patch.buffer == other) patch.buffer = one + other - patch.buffer;
    }
  }
  bind(launch);
}

}  // namespace kf
