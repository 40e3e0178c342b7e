#pragma once

#include <string>
#include <vector>

#include "llm/model_spec.hpp"

namespace kf {

/// The keys that must never be stored or shown. Servers and programs repeat them in their errors.
class Secrets {
 public:
  /// Those of `specs`, and whatever the usual variables hold, since a command inherits them.
  explicit Secrets(const std::vector<ModelSpec>& specs);

  /// For prompts and answers. Local servers take placeholders such as "none", which must stay in code.
  void hide_in_text(std::string& text) const { hide(text, 12); }
  void hide_in_message(std::string& message) const { hide(message, 4); }

 private:
  void hide(std::string& text, std::size_t shortest) const;

  std::vector<std::string> values_;
};

}  // namespace kf
