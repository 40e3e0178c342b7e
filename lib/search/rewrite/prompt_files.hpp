#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace kf {

using PromptFields = std::map<std::string, std::string, std::less<>>;

/// The texts that prompts are made of. In each, {{name}} stands for a field, and the lines between {{#name}}
/// and {{/name}} are kept only if that field is not empty.
class PromptFiles {
 public:
  /// The files in `folder`, if it is given, replace the built-in ones; an empty folder is filled with those.
  /// Throws bad_input for a file, a field or a section that would have no effect.
  explicit PromptFiles(const fs::path& folder = {});

  /// `file` is such as "system.md". The fields' own text is never searched for marks.
  std::string fill(std::string_view file, const PromptFields& fields = {}) const;

 private:
  std::map<std::string, std::string, std::less<>> texts_;
};

}  // namespace kf
