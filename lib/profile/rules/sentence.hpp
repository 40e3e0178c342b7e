#pragma once

#include <string>
#include <vector>

#include "profile/metrics.hpp"
#include "task/reading/json_field.hpp"

namespace kf {

/// Text with holes: `{expression}`, or `{expression:%}`, `{expression:bytes}` and `{expression:us}`.
/// `{{` and `}}` are the braces themselves.
class Sentence {
 public:
  Sentence() = default;
  /// Throws bad_input with the place and the cause.
  Sentence(const JsonField& field, const std::vector<std::string>& known_names);

  /// A hole whose value is unknown says so.
  std::string fill(const Metrics& metrics) const;

 private:
  struct Hole {
    std::string text_before;
    Expression value;
    std::string style;
  };

  std::vector<Hole> holes_;
  std::string ending_;
};

}  // namespace kf
