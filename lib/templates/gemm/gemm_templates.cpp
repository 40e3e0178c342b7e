#include <algorithm>
#include <map>

#include "base/json.hpp"
#include "templates/families.hpp"
#include "templates/gemm/gemm_cost.hpp"

namespace kf {
namespace {

constexpr std::size_t gemm_suggestion_limit = 16;
/// A kernel expected to take this many times as long as the best one is not worth its compiles.
constexpr double hopeless_gemm_ratio = 1.6;

struct GemmKernel {
  std::string_view name;
  std::string_view file;
  std::vector<GemmPlan> (*plan)(const GemmProblem&);
};

std::vector<GemmKernel> kernels_for(const GemmProblem& problem) {
  if (problem.device.language == Language::opencl) return {{"gemm/portable", "gemm.cl", plan_portable_gemm}};
  if (problem.device.language != Language::cuda) return {};
  const GemmKernel fma{"gemm/fma", "gemm_fma.cu", plan_fma_gemm};
  const bool is_empty = std::min({problem.matrices, problem.m, problem.n, problem.k}) == 0;
  // The other kernels count matrices along an axis of the grid that ends at 65535.
  if (!problem.may_use_tensor_cores || is_empty || problem.matrices > 65535) return {fma};
  const GemmKernel direct{"gemm/direct", "gemm_direct.cu", plan_direct_gemm};
  if (problem.device.arch != 90) return {{"gemm/mma", "gemm_mma.cu", plan_mma_gemm}, direct};
  return {{"gemm/persistent", "gemm_persistent.cu", plan_persistent_gemm},
          {"gemm/split", "gemm_split.cu", plan_split_gemm},
          direct};
}

/// Suggests the first of `plans`, with at most two that differ only in their cluster: those take about
/// equally long, and would crowd out the other tiles.
void suggest_varied(const std::vector<GemmPlan>& plans, TemplateCandidate& candidate) {
  std::map<KnobValues, int> taken;
  for (const GemmPlan& plan : plans) {
    KnobValues tile = plan.knobs;
    tile.erase("CLUSTER_M");
    tile.erase("CLUSTER_N");
    if (++taken[tile] > 2) continue;
    candidate.suggestions.push_back(plan.knobs);
    candidate.expected_us.push_back(plan.time_us);
    if (candidate.suggestions.size() == gemm_suggestion_limit) break;
  }
}

class GemmTemplate final : public KernelTemplate {
 public:
  std::string_view name() const override { return "gemm"; }

  std::vector<TemplateCandidate> generate(const TemplateRequest& request) const override {
    if (Json::parse(request.operation_json).at("name") != "gemm") return {};
    const GemmProblem problem(request);
    std::multimap<double, TemplateCandidate> by_time;
    for (const GemmKernel& kernel : kernels_for(problem)) {
      std::vector<GemmPlan> plans = kernel.plan(problem);
      if (plans.empty()) continue;
      std::ranges::sort(plans, {}, &GemmPlan::time_us);
      TemplateCandidate candidate{std::string(kernel.name), problem.source(kernel.file)};
      suggest_varied(plans, candidate);
      by_time.emplace(plans.front().time_us, std::move(candidate));
    }

    std::vector<TemplateCandidate> candidates;
    for (auto& [time_us, candidate] : by_time) {
      if (time_us <= hopeless_gemm_ratio * by_time.begin()->first) candidates.push_back(std::move(candidate));
    }
    return candidates;
  }
};

}  // namespace

std::vector<std::unique_ptr<KernelTemplate>> gemm_templates() {
  std::vector<std::unique_ptr<KernelTemplate>> templates;
  templates.push_back(std::make_unique<GemmTemplate>());
  return templates;
}

}  // namespace kf
