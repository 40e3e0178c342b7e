#include <algorithm>

#include "templates/families.hpp"
#include "templates/memory/rankings.hpp"
#include "templates/memory/source.hpp"

namespace kf {
namespace {

class MemoryTemplate final : public KernelTemplate {
 public:
  std::string_view name() const override { return "memory"; }

  std::vector<TemplateCandidate> generate(const TemplateRequest& request) const override {
    const Json operation = Json::parse(request.operation_json);
    if (!is_memory_operation(operation.at("name"))) return {};
    const MemoryLayout layout(parse_memory_operation(operation));
    std::vector<MemoryRanking> rankings = rank_memory_kernels(layout, request);
    std::erase_if(rankings, [](const MemoryRanking& ranking) { return ranking.by_time_us.empty(); });
    std::ranges::sort(rankings, {}, &MemoryRanking::best_us);

    constexpr std::size_t max_suggestions = 6;
    constexpr double hopeless_ratio = 2;
    std::vector<TemplateCandidate> candidates;
    for (const MemoryRanking& ranking : rankings) {
      if (ranking.best_us() > hopeless_ratio * rankings.front().best_us()) break;
      TemplateCandidate& candidate = candidates.emplace_back();
      candidate.name = operation.at("name").get<std::string>() + '/' + ranking.name;
      candidate.source = memory_source(layout, request, ranking.kernel);
      for (const auto& [time_us, knobs] : ranking.by_time_us) {
        if (candidate.suggestions.size() == max_suggestions) break;
        candidate.suggestions.push_back(knobs);
      }
    }
    return candidates;
  }
};

}  // namespace

std::vector<std::unique_ptr<KernelTemplate>> memory_templates() {
  std::vector<std::unique_ptr<KernelTemplate>> all;
  all.push_back(std::make_unique<MemoryTemplate>());
  return all;
}

}  // namespace kf
