#pragma once

#include <map>
#include <string>
#include <vector>

#include "task/drafting/signature.hpp"

namespace kf::drafting {

/// How a kernel spreads over one axis of the grid.
struct AxisUse {
  bool is_used = false;
  bool is_per_thread = false;  ///< Each thread has an index of its own, rather than each block.
  std::string extent;          ///< The size that bounds the index, if one does.
  std::string stride;          ///< The name that multiplies the block's index, unless that is blockDim.
};

/// Guesses from the common idioms in a kernel's body.
class BodyReader {
 public:
  /// Borrows `body`.
  BodyReader(const Tokens& body, std::vector<std::string> sizes);

  Access access(const Parameter& buffer) const;
  /// From `a[row * K + k]` with `row < M` and `k < K`, the sizes M and K.
  std::vector<std::string> shape(const std::string& buffer) const;
  AxisUse axis(std::size_t index) const;
  bool has_dynamic_shared_memory() const;

 private:
  std::string_view at(std::size_t index) const { return token_at(body_, index); }
  std::string bound_of(std::string_view variable) const;

  const Tokens& body_;
  std::vector<std::string> sizes_;
  std::map<std::string_view, std::string_view> bounds_;
};

}  // namespace kf::drafting
