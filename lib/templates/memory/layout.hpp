#pragma once

#include <cstdint>
#include <string>

#include "kf/space.hpp"
#include "task/operations/memory.hpp"

namespace kf {

/// Sorts an operation's axes into three groups, so that every kernel sees [outer, along, inner].
/// Axes whose extent is the number 1 are in no group.
struct MemoryLayout {
  enum class Form : std::uint8_t {
    flat,     ///< Every axis is in `along`, in the output's order.
    rows,     ///< `along` holds the operation's axes, and one of them is innermost.
    columns,  ///< `along` holds the operation's axes, and `inner` those after them.
    tiles,    ///< The input is contiguous in `inner` and the output in `along`.
  };

  explicit MemoryLayout(MemoryOperation parsed);

  MemoryOperation operation;
  Form form = Form::flat;
  Axes outer, along, inner;
  int element_bytes = 0;  ///< Of the widest tensor that spans every axis.
  int widest = 0;         ///< The elements in a full vector.
  int read_bytes = 0;     ///< For each element, from all such tensors.
  int write_bytes = 0;

  /// Without the axes that are in no group.
  Axes grouped(Axes axes) const;
  bool spans_all(const Axes& axes) const;
  /// Whether a tensor with these axes lies in memory as [outer, along, inner].
  bool is_dense(const Axes& axes) const;
  /// Whether vectors may start wherever a row reaches an aligned address, rather than at the row's start.
  bool peels() const;
  /// The axes whose extents the width of a vector of rows or columns must divide.
  Axes vector_run() const;

  std::int64_t extent(const Axes& axes, const Sizes& sizes) const;
  /// The widest vector that divides the extent: its value, and the expression that gives it.
  int alignment(const Axes& axes, const Sizes& sizes) const;
  std::string alignment(const Axes& axes) const;
};

/// The longest end of `group` whose axes also follow one another in `order`.
Axes shared_run(const Axes& group, const Axes& order);

}  // namespace kf
