#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "kf/device_info.hpp"
#include "task/data_type.hpp"

namespace kf {

struct PlannedArgument {
  enum class Kind : std::uint8_t { buffer, null, scalar, structure, local, tensor_map };
  /// A buffer's address inside a struct.
  struct Pointer {
    std::size_t offset = 0;
    std::string buffer;
  };

  Kind kind = Kind::null;
  std::string text;                 ///< As written, for messages.
  std::string name;                 ///< Of the buffer or tensor map.
  DataType type = DataType::i32;    ///< Of a scalar, or of a buffer's elements.
  std::vector<std::uint8_t> bytes;  ///< A scalar, or a struct in C layout. `{}` has none and fits any size.
  std::vector<Pointer> pointers;
  std::int64_t local_bytes = 0;
};

struct PlannedLaunch {
  std::string place;   ///< The directive's file and line.
  std::string kernel;  ///< With template arguments spelled out, such as "softmax<4>".
  std::vector<PlannedArgument> arguments;
  /// One grid; or, where it uses OCCUPANCY, one for each occupancy from 1 to 32.
  std::vector<Dim3> grids;
  Dim3 block{1, 1, 1};
  Dim3 cluster{1, 1, 1};
  std::int64_t shared_bytes = 0;
  bool cooperative = false;
  bool overlap =
      false;  ///< May start while the launch before it runs, which it awaits by griddepcontrol.wait.
  std::int64_t repeat = 1;
  /// Pairs of buffers that trade places in this launch's arguments after each repetition.
  std::vector<std::array<std::string, 2>> swaps;
};

struct ScratchPlan {
  std::string name;
  DataType type = DataType::f32;
  std::int64_t count = 0;
};

struct ConstantPlan {
  std::string symbol;
  PlannedArgument source;  ///< A buffer or a scalar.
};

/// Extents run outermost first, like an argument's shape.
struct TensorMapPlan {
  std::string name;
  std::string buffer;
  DataType type = DataType::f32;
  std::vector<std::int64_t> dims;
  std::vector<std::int64_t> strides;  ///< In elements; the last is 1.
  std::vector<std::int64_t> box;
  int swizzle_bytes = 0;
};

/// All that the host does to run a candidate once, with every expression evaluated.
struct LaunchPlan {
  std::vector<ScratchPlan> scratch;
  std::vector<std::string> zeroed;
  std::vector<ConstantPlan> constants;
  std::vector<TensorMapPlan> tensor_maps;
  std::vector<PlannedLaunch> launches;  ///< Without those whose `when` is false or whose grid is empty.
};

KF_DECLARE_JSON(LaunchPlan);

}  // namespace kf
