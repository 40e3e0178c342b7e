#pragma once

#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "task/launch_plan.hpp"
#include "task/source/directive_lines.hpp"
#include "task/space/knob_space.hpp"
#include "task/task.hpp"

namespace kf {

struct LaunchArgument {
  PlannedArgument::Kind kind = PlannedArgument::Kind::null;
  std::string text;                   ///< Also the name of a buffer or a tensor map.
  std::optional<DataType> type{};     ///< Empty for a scalar whose value decides it.
  std::optional<Expression> value{};  ///< Of a scalar; the element count of local memory.
  std::vector<LaunchArgument> members{};
};

/// C++ text, with holes for template arguments.
using KernelName = std::vector<std::variant<std::string, Expression>>;

struct LaunchDirective {
  std::string place;
  KernelName kernel;
  std::vector<LaunchArgument> arguments;
  std::vector<Expression> grid, block, cluster;
  std::optional<Expression> shared, when, repeat;
  bool cooperative = false;
  bool overlap = false;
  std::vector<std::array<std::string, 2>> swaps;
};

struct ScratchDirective {
  std::string name;
  DataType type;
  Expression count;
};

struct ConstantDirective {
  std::string symbol;
  LaunchArgument source;
};

struct TensorMapDirective {
  std::string place;
  std::string name;
  std::string buffer;
  std::vector<Expression> box, shape, strides;
  std::optional<Expression> swizzle;
};

/// All of a candidate's //kf lines, with every name checked.
struct Directives {
  SpaceRules rules;
  std::vector<std::size_t> knob_lines;  ///< For each knob, its position among the DirectiveLines.
  std::vector<ScratchDirective> scratch;
  std::vector<std::string> zeroed;
  std::vector<ConstantDirective> constants;
  std::vector<TensorMapDirective> tensor_maps;
  std::vector<LaunchDirective> launches;

  /// Names that a launch passes, as they are, as template arguments.
  std::set<std::string> template_arguments;
  /// Names on which anything in a launch plan depends directly.
  std::set<std::string> planned_names;
};

Directives parse_directives(const std::vector<DirectiveLine>& lines, const Task& task, Language language,
                            bool has_seed);

}  // namespace kf
