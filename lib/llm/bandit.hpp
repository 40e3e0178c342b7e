#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace kf {

/// Shares questions among models by an upper confidence bound on what their answers were worth. Old answers
/// fade, since a model that makes the first gains need not make the last.
class Bandit {
 public:
  /// Until it is rewarded, a question counts as worthless, which spreads parallel questions over the models.
  void note_question(const std::string& id, std::size_t model);
  /// Does nothing for an unknown `id`.
  void reward(const std::string& id, double worth);
  /// The best choice first. A model that was never asked comes before all others.
  std::vector<std::size_t> ranking(std::size_t model_count) const;

 private:
  struct Pull {
    std::size_t model = 0;
    double worth = 0;
  };

  std::vector<Pull> pulls_;
  std::map<std::string, std::size_t> positions_;
};

}  // namespace kf
