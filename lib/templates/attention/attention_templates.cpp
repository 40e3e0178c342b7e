#include <fmt/format.h>

#include "base/json.hpp"
#include "task/operations/attention.hpp"
#include "task/resources.hpp"
#include "templates/attention/attention_cost.hpp"
#include "templates/families.hpp"
#include "templates/kernel_text.hpp"

namespace kf {
namespace {

AttentionProblem attention_problem(const Json& operation, const Sizes& sizes) {
  return {.key_heads = sizes.at("B") * sizes.at("HKV"),
          .group = sizes.at("H") / sizes.at("HKV"),
          .queries = sizes.at("NQ"),
          .keys = sizes.at("NK"),
          .head_size = sizes.at("D"),
          .causal = operation.at("causal").get<bool>()};
}

class AttentionTemplate : public KernelTemplate {
 public:
  std::string_view name() const override { return "attention"; }

  std::vector<TemplateCandidate> generate(const TemplateRequest& request) const override {
    const Json operation = Json::parse(request.operation_json);
    const DeviceInfo& device = request.device;
    if (operation.at("name") != "attention" || device.language == Language::sycl) return {};
    const std::string opening = fmt::format("{}#define ELEMENT {}\n", attention_directives(operation),
                                            operation.at("type").get<std::string>());
    const AttentionProblem problem = attention_problem(operation, request.sizes);

    // The tensor-core forms copy rows in pieces of 16 bytes.
    if (device.arch < 80 || problem.head_size % 8 != 0) {
      const std::string dialect(task_resource("kernels/dialect.h"));
      // 16 staged keys and values of the widest heads fill the 32 KiB that every device has.
      return {{"attention/portable",
               opening + dialect + kernel_text("attention_portable.cl"),
               {{{"KEYS", std::int64_t{16}}}}}};
    }
    std::vector<TemplateCandidate> candidates;
    if (device.arch == 90) {
      candidates.push_back({"attention/wgmma", opening + kernel_text("attention_wgmma.cu"),
                            suggest_attention_wgmma(problem, device)});
    }
    // Its tiles start at 16 queries, so on Hopper too it may win where a key head has few.
    if (device.arch != 90 || problem.group * problem.queries <= 64) {
      candidates.push_back({"attention/mma", opening + kernel_text("attention_mma.cu"),
                            suggest_attention_mma(problem, device)});
    }
    return candidates;
  }
};

}  // namespace

std::vector<std::unique_ptr<KernelTemplate>> attention_templates() {
  std::vector<std::unique_ptr<KernelTemplate>> all;
  all.push_back(std::make_unique<AttentionTemplate>());
  return all;
}

}  // namespace kf
