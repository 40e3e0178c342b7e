#include "search/rewrite/briefing.hpp"

#include <fmt/ranges.h>

#include <array>
#include <functional>
#include <vector>

#include "base/error.hpp"
#include "base/lines.hpp"

namespace kf {
namespace {

/// Of a file that the task only refers to. A larger one is a library, which a name describes better.
constexpr std::size_t longest_quoted_file = 16000;

template <typename Items, typename Spell>
std::string joined_with_commas(const Items& items, const Spell& spell) {
  std::vector<std::string> words;
  words.reserve(items.size());
  for (const auto& item : items) words.push_back(spell(item));
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string brief_comparison(const Comparison& compare) {
  if (!compare.enabled) return "; a workspace, not compared";
  std::string text;
  if (!compare.count_buffer.empty())
    text += fmt::format("; only the first {}[{}] elements count", compare.count_buffer, compare.count_index);
  if (compare.any_order) text += "; in any order along the last axis";
  if (!compare.with.empty()) text += fmt::format("; paired with {}", fmt::join(compare.with, ", "));
  return text;
}

std::string brief_argument(const Argument& argument) {
  constexpr auto roles = std::to_array<std::string_view>({"input", "output", "input and output"});
  std::string text = fmt::format("- `{}`: {}", argument.name, traits(argument.type).name);
  if (argument.is_scalar()) {
    text += " scalar";
    if (argument.value) text += ", timed at " + argument.value->text();
  } else {
    text += fmt::format("[{}], {}", joined_with_commas(argument.shape, std::mem_fn(&Expression::text)),
                        roles.at(static_cast<std::size_t>(argument.access)));
  }
  if (argument.range)
    text += fmt::format("; values from {} to {}", argument.range->low.text(), argument.range->high.text());
  if (argument.is_scalar()) text += "; read it from the argument";
  if (!argument.region.empty()) {
    const auto spell = [](const Argument::Slice& slice) {
      return fmt::format("{}:{}", slice.start ? slice.start->text() : "",
                         slice.stop ? slice.stop->text() : "");
    };
    text += fmt::format("; only [{}] is written, and the rest must stay unchanged",
                        joined_with_commas(argument.region, spell));
  }
  if (argument.tolerance)
    text += fmt::format("; rtol {}, atol {}", argument.tolerance->rtol, argument.tolerance->atol);
  return text + brief_comparison(argument.compare) + "\n";
}

std::string brief_sizes(const Task& task, const Sizes& shape) {
  if (shape.empty()) return {};
  std::string text = fmt::format("\nThe timed sizes: {}.", describe_sizes(task, shape));
  if (!task.vary.empty()) {
    text += fmt::format(" Also checked: {}.", joined_with_commas(task.vary, [](const auto& range) {
                          return fmt::format("{} from {} to {}", range.first, range.second.low,
                                             range.second.high);
                        }));
  }
  if (task.vary.size() < shape.size()) text += " Sizes without such a range never change.";
  if (!task.assume.empty())
    text +=
        fmt::format(" All sizes obey: {}.", joined_with_commas(task.assume, std::mem_fn(&Expression::text)));
  return text + "\n";
}

std::string quote_kernel(std::string_view lead, const SourceText& source) {
  return fmt::format("\n{}\n\n{}\n", lead, fenced(source.text, to_string(source.language)));
}

/// A reference command's own scripts are the only definition that such a task has. Its other files may hold
/// anything.
std::string quote_scripts(const Task& task) {
  std::string text;
  for (const std::string& word : task.reference.command) {
    const fs::path path(word);
    if (path.extension() != ".py" || !word.starts_with(task.folder.string())) continue;
    try {
      text +=
          fmt::format("\nThis script defines the result; each argument is a .npy file of its name.\n\n{}\n",
                      fenced(read_text(path, longest_quoted_file), "python"));
    } catch (const Error&) {
      text += fmt::format("\nThe script {} defines the result.\n", path.filename().string());
    }
  }
  return text;
}

std::string quote_headers(const Candidate& start) {
  std::size_t bytes = 0;
  for (const auto& [path, content] : start.headers()) bytes += content.size();
  if (bytes > longest_quoted_file) return {};
  std::string text;
  for (const auto& [path, content] : start.headers()) {
    text += fmt::format("\nThe starting kernel's header {}, which you may include but not change:\n\n{}\n",
                        fs::path(path).filename().string(), fenced(content));
  }
  return text;
}

}  // namespace

std::string fenced(std::string_view code, std::string_view language) {
  std::string fence = "```";
  while (mentions(code, fence)) fence += '`';
  return fmt::format("{}{}\n{}{}{}", fence, language, code, code.ends_with('\n') ? "" : "\n", fence);
}

std::string brief_task(const Task& task, const Sizes& shape, const std::optional<Candidate>& start) {
  std::string text =
      fmt::format("Its name is {}. Buffers are dense, with the last axis contiguous.\n\n", task.name);
  for (const Argument& argument : task.arguments) text += brief_argument(argument);
  text += brief_sizes(task, shape);
  text += fmt::format("\nThe precision is \"{}\".", to_string(task.precision));
  if (task.tolerance)
    text += fmt::format(" The tolerance is rtol {}, atol {}.", task.tolerance->rtol, task.tolerance->atol);
  if (!task.flags.empty()) text += fmt::format(" The compiler gets {}.", fmt::join(task.flags, " "));
  text += "\n";
  if (!task.guidance.empty()) text += fmt::format("\nThe user says: {}\n", task.guidance);
  if (!task.operation_json.empty()) text += fmt::format("\nThe operation: {}\n", task.operation_json);
  if (task.reference.kernel) {
    text += quote_kernel("This reference kernel defines the result.", *task.reference.kernel);
  } else if (!task.reference.command.empty()) {
    text += quote_scripts(task);
  } else if (start) {
    text += quote_kernel("The starting kernel shows what is to be computed.", start->source());
  }
  if (task.setup) text += quote_kernel("This kernel prepares the inputs, untimed.", *task.setup);
  if (start) text += quote_headers(*start);
  return std::string(trim(text));
}

std::string brief_device(const DeviceInfo& device) {
  std::string text = device.name;
  if (device.arch > 0) text += fmt::format(" (sm_{})", device.arch);
  text += fmt::format(", a {} with {} {}.", device.is_cpu ? "CPU" : "GPU", device.sm_count,
                      device.language == Language::cuda ? "multiprocessors" : "compute units");
  text += fmt::format(" A block may have {} threads and {} bytes of shared memory.", device.max_threads,
                      device.max_shared_bytes);
  if (device.cache_bytes > 0)
    text += fmt::format(" The last-level cache holds {} KiB.", device.cache_bytes >> 10);
  if (device.peak_bytes_per_us > 0)
    text += fmt::format(" The memory bus peaks at {:.0f} GB/s.", device.peak_bytes_per_us / 1000);
  return text;
}

}  // namespace kf
