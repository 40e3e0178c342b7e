#pragma once

#include <set>
#include <string>

#include "evaluate/examiner.hpp"

namespace kf {

/// How a variant's `require`s cut down the sizes that the task, its reference and its starting kernel allow.
/// The checks skip such sizes, so a rewrite could otherwise shed them unseen.
struct Narrowing {
  std::set<std::string> requirements;  ///< Each with its place.
  bool leaves_no_other_size = false;
};

/// Judged by sizes at the ends of each range and around the timed shape.
Narrowing find_narrowing(const Lab& lab, Examiner& examiner, const Variant& variant);

}  // namespace kf
