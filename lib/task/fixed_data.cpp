#include "task/fixed_data.hpp"

#include "base/error.hpp"
#include "task/npy.hpp"
#include "task/scalar.hpp"

namespace kf {
namespace {

void stream_generated(const Expression& generator, const BufferSpec& spec, const Sizes& sizes,
                      const ByteSink& sink) {
  constexpr std::size_t piece_bytes = 1 << 18;
  Bindings bindings = to_bindings(sizes);
  Value& index = bindings["i"];
  std::string piece;
  for (std::int64_t i = 0, count = spec.count(); i < count; ++i) {
    index.data = i;
    const std::vector<std::uint8_t> bytes =
        encode_scalar(evaluate_scalar(generator, spec.type, bindings), spec.type);
    piece.append(bytes.begin(), bytes.end());
    if (piece.size() >= piece_bytes || i + 1 == count) {
      sink(piece);
      piece.clear();
    }
  }
}

void stream_raw(const fs::path& path, const BufferSpec& spec, const ByteSink& sink) {
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(path, error);
  if (error) fail_input("{}: cannot read: {}", path.string(), error.message());
  if (std::cmp_not_equal(bytes, spec.bytes())) {
    fail_input("{}: the file has {} bytes, but {} needs {}", path.string(), bytes, spec.name, spec.bytes());
  }
  stream_file(path, sink);
}

void pin_sizes_of(const Task& task, const Argument& argument, const std::string& pattern,
                  std::set<std::string>& pinned) {
  for (const Expression& extent : argument.shape) pinned.insert(extent.names().begin(), extent.names().end());
  for (const std::string& name : task.size_names) {
    if (pattern.find('{' + name + '}') != std::string::npos) pinned.insert(name);
  }
}

}  // namespace

bool has_fixed_data(const Argument& argument) {
  return !argument.file.empty() || argument.generator.has_value();
}

const Argument* find_random_input(const Task& task) {
  for (const Argument& argument : task.arguments) {
    const bool is_constant = argument.range && argument.range->low.text() == argument.range->high.text();
    if (!argument.is_scalar() && argument.access != Access::out && !has_fixed_data(argument) && !is_constant)
      return &argument;
  }
  return nullptr;
}

void stream_fixed_data(const Argument& argument, const BufferSpec& spec, const Sizes& sizes,
                       const ByteSink& sink) {
  if (argument.generator) return stream_generated(*argument.generator, spec, sizes, sink);
  const fs::path path = expand_path(argument.file, sizes);
  return argument.file_is_raw ? stream_raw(path, spec, sink) : read_npy(path, spec, sink);
}

fs::path expand_path(const std::string& pattern, const Sizes& sizes) {
  std::string path = pattern;
  for (const auto& [name, size] : sizes) {
    const std::string placeholder = '{' + name + '}';
    for (std::size_t at = path.find(placeholder); at != std::string::npos; at = path.find(placeholder, at)) {
      path.replace(at, placeholder.size(), std::to_string(size));
    }
  }
  return path;
}

std::set<std::string> pinned_sizes(const Task& task) {
  std::set<std::string> pinned;
  // Expected outputs in files answer one problem only, so even a size that just sets a scalar is pinned.
  if (!task.reference.files.empty()) return {task.size_names.begin(), task.size_names.end()};
  for (const Argument& argument : task.arguments) {
    if (!argument.file.empty()) pin_sizes_of(task, argument, argument.file, pinned);
  }
  return pinned;
}

}  // namespace kf
