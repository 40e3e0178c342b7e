#pragma once

#include <set>
#include <string>

#include "templates/memory/layout.hpp"

namespace kf {

/// Writes the device code that finds a tensor's element from a place in [outer, along, inner].
class OffsetWriter {
 public:
  explicit OffsetWriter(const MemoryLayout& layout) : layout_(layout) {}

  /// `Index name(Tensors t, Place at)` for a tensor that varies along `axes`.
  std::string function(const std::string& name, const Axes& axes);
  /// The axes by whose extents the functions so far divide.
  const std::set<std::size_t>& divisors() const { return divisors_; }

 private:
  std::string index_in_run(const std::string& index, const Axes& group, std::size_t begin, std::size_t end);

  const MemoryLayout& layout_;
  std::set<std::size_t> divisors_;
};

}  // namespace kf
