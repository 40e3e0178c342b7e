#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace kf {

/// A file's text with edits, some of which take a knob's value.
class TextWithHoles {
 public:
  /// Gives the text of a hole.
  using Filler = std::function<std::string(const std::string& name)>;
  using Replacement = std::function<std::string(const Filler& value_of)>;

  explicit TextWithHoles(std::string_view text) : text_(text) {}

  /// Keeps the number of lines. Of edits that overlap, the earlier in the text holds.
  void replace(std::size_t offset, std::size_t length, Replacement replacement);
  void replace(std::size_t offset, std::size_t length, std::string text);
  /// Insertions at one offset appear in the order made, before any replacement there.
  void insert(std::size_t offset, std::string text) { replace(offset, 0, std::move(text)); }

  std::string fill(const Filler& value_of) const;

 private:
  struct Edit {
    std::size_t length;
    Replacement replacement;
  };

  std::string_view text_;
  std::multimap<std::pair<std::size_t, bool>, Edit> edits_;
};

}  // namespace kf
