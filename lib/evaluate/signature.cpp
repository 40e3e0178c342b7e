#include "evaluate/signature.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/suggest.hpp"
#include "task/verdict.hpp"

namespace kf {
namespace {

using Given = PlannedArgument::Kind;
using Wanted = KernelParameter::Kind;

constexpr std::size_t pointer_bytes = 8;
constexpr std::size_t tensor_map_bytes = 128;

std::string describe_given(const PlannedArgument& argument) {
  switch (argument.kind) {
    case Given::scalar:
      return fmt::format("a scalar of type {}", traits(argument.type).name);
    case Given::structure:
      return fmt::format("a struct of {} bytes", argument.bytes.size());
    case Given::local:
      return "local memory";
    case Given::tensor_map:
      return "a tensor map";
    default:
      return "a pointer";
  }
}

std::string describe_wanted(const KernelParameter& parameter) {
  if (parameter.kind == Wanted::value && parameter.bytes > 0)
    return fmt::format("`{}`, of {} bytes", parameter.declaration, parameter.bytes);
  if (!parameter.declaration.empty()) return fmt::format("`{}`", parameter.declaration);
  if (parameter.kind == Wanted::word) return "a pointer or a 64-bit integer";
  if (parameter.kind == Wanted::integer) return fmt::format("a {}-bit integer", 8 * parameter.bytes);
  if (parameter.kind == Wanted::real) return fmt::format("a {}-bit float", 8 * parameter.bytes);
  return fmt::format("{} bytes", parameter.bytes);
}

bool fits(const PlannedArgument& argument, const KernelParameter& parameter) {
  const auto has_size = [&](std::size_t bytes) { return parameter.bytes == 0 || parameter.bytes == bytes; };
  const auto is_one_of = [&](std::initializer_list<Wanted> kinds) {
    return std::ranges::find(kinds, parameter.kind) != kinds.end();
  };
  switch (argument.kind) {
    case Given::scalar:
      return has_size(argument.bytes.size()) &&
             (is_one_of({Wanted::value, Wanted::unknown}) ||
              (traits(argument.type).is_float ? parameter.kind == Wanted::real
                                              : is_one_of({Wanted::integer, Wanted::word})));
    case Given::structure:
      return !is_one_of({Wanted::pointer, Wanted::local}) &&
             (argument.bytes.empty() ? parameter.bytes > 0 : has_size(argument.bytes.size()));
    case Given::local:
      return parameter.kind == Wanted::local;
    case Given::tensor_map:
      return parameter.bytes == tensor_map_bytes;
    default:
      return parameter.kind == Wanted::pointer ||
             (is_one_of({Wanted::word, Wanted::unknown}) && parameter.bytes == pointer_bytes);
  }
}

/// Only a warning, since kernels do reinterpret buffers. Bytes and shorts often stand for other types.
bool reads_as_other_type(DataType given, const std::string& declaration) {
  const std::optional<DataType> wanted =
      parse_data_type(declaration.substr(0, declaration.find_first_of("*0123456789")));
  return wanted && (traits(*wanted).is_float || traits(*wanted).bytes > 2) &&
         (traits(*wanted).is_float != traits(given).is_float || traits(*wanted).bytes != traits(given).bytes);
}

std::string_view remedy_for(const PlannedArgument& argument) {
  if (argument.kind == Given::scalar) return "; check the order, or cast it, as in i64(...) or f32(...)";
  return argument.kind == Given::structure
             ? "; list each member, and the padding before a vector and at the end"
             : "";
}

/// Only a warning, since a transposed problem does swap its sizes.
void warn_of_swapped_names(const PlannedLaunch& launch, const KernelSignature& kernel, Warnings& warnings) {
  const auto names = [&](std::size_t argument, std::size_t parameter) {
    const std::string& declaration = kernel.parameters[parameter].declaration;
    const std::string name = declaration.substr(declaration.rfind(' ') + 1);
    const std::string& text = launch.arguments[argument].text;
    return !name.empty() && (text == name || text.ends_with("(" + name + ")"));
  };
  for (std::size_t one = 0; one < launch.arguments.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) {
      if (!names(one, other) || !names(other, one)) continue;
      warnings.add(fmt::format("{}: {} gets `{}` for `{}`, and `{}` for `{}`; check the order", launch.place,
                               launch.kernel, launch.arguments[other].text,
                               kernel.parameters[other].declaration, launch.arguments[one].text,
                               kernel.parameters[one].declaration));
    }
  }
}

std::string describe_count_mismatch(const PlannedLaunch& launch, const KernelSignature& kernel) {
  const std::size_t given = launch.arguments.size();
  const std::size_t wanted = kernel.parameters.size();
  const std::string which =
      given > wanted
          ? fmt::format("argument {}, `{}`, is one too many", wanted + 1, launch.arguments[wanted].text)
          : fmt::format("argument {}, {}, is missing", given + 1, describe_wanted(kernel.parameters[given]));
  return fmt::format("{}: {} takes {} arguments, but the launch passes {}: {}", launch.place, launch.kernel,
                     wanted, given, which);
}

bool is_short_struct(const PlannedArgument& argument, const KernelParameter& parameter) {
  return argument.kind == Given::structure && parameter.kind == Wanted::value && !argument.bytes.empty() &&
         argument.bytes.size() < parameter.bytes;
}

}  // namespace

std::string fit_signature(PlannedLaunch& launch, const std::vector<KernelSignature>& kernels,
                          Warnings& warnings, ShortStructs short_structs) {
  const auto kernel = std::ranges::find(kernels, launch.kernel, &KernelSignature::name);
  if (kernel == kernels.end()) {
    std::vector<std::string> names(kernels.size());
    std::ranges::transform(kernels, names.begin(), &KernelSignature::name);
    throw Rejection(Verdict::invalid, fmt::format("{}: there is no kernel named {}{}", launch.place,
                                                  launch.kernel, suggest(launch.kernel, names)));
  }
  if (launch.arguments.size() != kernel->parameters.size())
    throw Rejection(Verdict::invalid, describe_count_mismatch(launch, *kernel));
  for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
    PlannedArgument& argument = launch.arguments[index];
    const KernelParameter& parameter = kernel->parameters[index];
    if (short_structs == ShortStructs::pad && is_short_struct(argument, parameter)) {
      warnings.add(fmt::format("{}: `{}` is {}, but {} takes {}, so the rest is zero{}", launch.place,
                               argument.text, describe_given(argument), launch.kernel,
                               describe_wanted(parameter), remedy_for(argument)));
      argument.bytes.resize(parameter.bytes);
    }
    if (!fits(argument, parameter)) {
      throw Rejection(
          Verdict::invalid,
          fmt::format("{}: argument {} of {}, `{}`, is {}, but the kernel takes {}{}", launch.place,
                      index + 1, launch.kernel, argument.text, describe_given(argument),
                      describe_wanted(parameter), remedy_for(argument)));
    }
    if (argument.kind == Given::buffer && reads_as_other_type(argument.type, parameter.declaration)) {
      warnings.add(fmt::format("{}: `{}` holds {}, but {} takes it as `{}`", launch.place, argument.text,
                               traits(argument.type).name, launch.kernel, parameter.declaration));
    }
    if (argument.kind == Given::structure && argument.bytes.empty()) argument.bytes.resize(parameter.bytes);
  }
  warn_of_swapped_names(launch, *kernel, warnings);
  return kernel->symbol;
}

}  // namespace kf
