#include "search/rewrite/advice.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/lines.hpp"
#include "search/rewrite/strategy.hpp"
#include "search/tune/chance.hpp"

namespace kf {
namespace {

constexpr std::size_t answers_per_revision = 8;
constexpr std::size_t least_calls_after_revision = 4;
constexpr std::size_t most_versions = 16;
constexpr std::size_t most_added_bytes = 2000;
constexpr std::size_t most_advice_bytes = 12000;

struct AdviceVersion {
  /// Starts out hopeful, so that a new version gets its turns.
  double merit() const { return (worth + 1) / (uses + 1); }

  const Rewrite* text = nullptr;
  double uses = 0;
  double worth = 0;
};

/// The best first.
std::vector<AdviceVersion> rank_versions(const Lineage& lineage) {
  std::vector<AdviceVersion> versions(1);
  for (const Rewrite& each : lineage.all()) {
    if (!each.is_kernel() && each.standing == Standing::correct) versions.push_back({&each});
    if (!each.is_answer() || each.standing == Standing::pending) continue;
    const auto used = std::ranges::find(versions, each.plan.advice, &AdviceVersion::text);
    if (used == versions.end()) continue;
    ++used->uses;
    used->worth += lineage.worth(each);
  }
  std::ranges::stable_sort(versions, std::greater(), &AdviceVersion::merit);
  versions.resize(std::min(versions.size(), most_versions));
  return versions;
}

std::vector<std::string_view> headings_of(std::string_view text) {
  std::vector<std::string_view> lines = nonblank_lines(text);
  std::erase_if(lines, [](std::string_view line) { return !line.starts_with('#'); });
  return lines;
}

}  // namespace

const Rewrite* draw_advice(const Lineage& lineage, Random& random) {
  const std::vector<AdviceVersion> versions = rank_versions(lineage);
  if (draw_fraction(random) < 0.2) return versions[draw_below(random, versions.size())].text;
  constexpr double temperature = 0.1;
  std::vector<double> weights;
  weights.reserve(versions.size());
  for (const AdviceVersion& version : versions) weights.push_back(std::exp(version.merit() / temperature));
  return versions[draw_weighted(weights, random)].text;
}

std::optional<RewritePlan> plan_advice(const Lineage& lineage, std::optional<std::size_t> calls_left) {
  std::size_t judged = 0;
  for (auto each = lineage.all().rbegin(); each != lineage.all().rend() && each->is_kernel(); ++each) {
    if (each->is_answer() && (each->works() || each->standing == Standing::failed)) ++judged;
  }
  if (judged < answers_per_revision || (calls_left && *calls_left <= least_calls_after_revision))
    return std::nullopt;
  return RewritePlan{.step = Step::advice, .advice = rank_versions(lineage).front().text};
}

std::string revise_advice(std::string_view advice, const std::vector<TextEdit>& edits) {
  if (edits.empty()) throw UnusableAnswer("the answer holds no SEARCH/REPLACE edit of the advice");
  std::string revised = apply_edits(advice, edits);
  if (headings_of(revised) != headings_of(advice))
    throw UnusableAnswer("the edits change the advice's headings");
  if (revised.size() > advice.size() + most_added_bytes ||
      revised.size() > std::max(advice.size(), most_advice_bytes))
    throw UnusableAnswer("the edits make the advice too long");
  return revised;
}

}  // namespace kf
