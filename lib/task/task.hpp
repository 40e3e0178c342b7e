#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "kf/device_info.hpp"
#include "kf/kernel_template.hpp"
#include "kf/space.hpp"
#include "task/data_type.hpp"
#include "task/expression.hpp"

namespace kf {

/// A candidate's text: UTF-8, with \n line ends.
struct SourceText {
  /// A stretch of the text that came from elsewhere: a later file of a list, or a line from the task file.
  struct Part {
    std::size_t first_line = 1;
    std::string name;
    bool is_file = true;  ///< If not, `name` is the whole place, without a line number.
  };

  std::string name;  ///< For messages, such as "softmax.cu".
  std::string text;
  Language language = Language::cuda;
  fs::path folder;            ///< Where its quoted includes are looked up first; empty for generated text.
  std::vector<Part> parts{};  ///< In order. Clear them after editing the text.
};

enum class Access : std::uint8_t { in, out, inout };

/// |actual - expected| <= atol + rtol * |expected|
struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

/// How much of an output counts, and in which order.
struct Comparison {
  bool enabled = true;
  std::string count_buffer;       ///< If set, only as many leading elements count as this output holds...
  std::int64_t count_index = 0;   ///< ...at this index.
  bool any_order = false;         ///< Along the last axis.
  std::vector<std::string> with;  ///< Outputs whose elements move together with this one's.
};

struct Argument {
  struct Range {
    Expression low, high;
  };
  struct Slice {
    std::optional<Expression> start, stop;
  };

  std::string name;
  DataType type = DataType::f32;
  Access access = Access::in;
  std::vector<Expression> shape;    ///< Outermost first; empty for a scalar.
  std::optional<Expression> value;  ///< Of a scalar.
  std::optional<Range> range;
  std::string file;                     ///< An absolute path that may hold {NAME}; see fixed_data.hpp.
  bool file_is_raw = false;             ///< Bare elements in place of .npy, as T1 files have them.
  std::optional<Expression> generator;  ///< Gives element `i`; see fixed_data.hpp.
  std::vector<Slice> region;
  Comparison compare;
  std::optional<Tolerance> tolerance;

  bool is_scalar() const { return shape.empty(); }
};

/// At most one member is set. With none, the operation's definition or the starting kernel is the reference.
struct Reference {
  std::optional<SourceText> kernel;
  std::map<std::string, std::string> files;  ///< Output name to an absolute path that may hold {NAME}.
  std::vector<std::string> command;
  std::map<std::string, Argument> stated;  ///< Output name to its fixed data, as a T1 file gives it.
};

/// A T1 file's own limits on a search, which ends at the first that it reaches.
struct TaskBudget {
  std::optional<double> time_s, trials;
  std::optional<double> fraction;  ///< Of the space.
};

struct SizeRange {
  std::int64_t low = 0;
  std::int64_t high = 0;
};

enum class CompilerChoice : std::uint8_t { automatic, nvrtc, nvcc };

/// What to compute. No candidate can change it.
struct Task {
  std::string name;
  std::string origin;                   ///< The task file, for messages.
  fs::path folder;                      ///< Absolute.
  std::optional<SourceText> kernel;     ///< With the task's `directives` appended as //kf lines.
  std::vector<std::string> size_names;  ///< In the order of the first shape.
  std::vector<Sizes> shapes;            ///< At least one, which may be empty.
  std::map<std::string, SizeRange> vary;
  std::vector<Expression> assume;
  std::vector<Argument> arguments;
  std::optional<SourceText> setup;
  Reference reference;
  std::string operation_json;  ///< Validated and with defaults filled in; empty without an operation.
  Precision precision = Precision::strict;
  std::optional<Tolerance> tolerance;
  CompilerChoice compiler = CompilerChoice::automatic;
  std::vector<fs::path> include;  ///< Absolute.
  std::vector<std::string> flags;
  std::string guidance;
  TaskBudget budget;
  std::vector<std::string> warnings;
  /// If not empty, the task's space can be counted but nothing can run; Candidate::realize throws this.
  std::string why_unrunnable;
};

/// Reads a task file or a T1 file. Throws bad_input with the file, the place and the cause.
Task load_task(const fs::path& path);
/// Paths in `text` are relative to `folder`.
Task parse_task(std::string_view text, const fs::path& folder, const std::string& origin);
/// Reads a kernel file. Without `language`, its extension gives that.
SourceText load_source(const fs::path& path, std::optional<Language> language = std::nullopt);
/// By the extension.
std::optional<Language> language_of(const fs::path& path);

/// A hash of what the task asks for: arguments, vary, assume, setup, reference, operation, precision and
/// tolerance. It leaves out names, paths, shapes, the starting kernel, and the contents of data files.
std::string hash_contract(const Task& task);

/// Absolute; empty for a task that was given as text.
fs::path file_of(const Task& task);

/// "M=33 N=1031", in the task's order.
std::string describe_sizes(const Task& task, const Sizes& sizes);
/// Whether every `assume` holds.
bool allows_sizes(const Task& task, const Sizes& sizes);

std::string_view to_string(Language language);
std::string_view to_string(Precision precision);

}  // namespace kf
