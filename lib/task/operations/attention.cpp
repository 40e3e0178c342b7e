#include "task/operations/attention.hpp"

#include "base/error.hpp"
#include "task/operations/families.hpp"
#include "task/operations/options.hpp"
#include "task/resources.hpp"

namespace kf {
namespace {

OperationDefinition define_attention(const Json& given) {
  allow_options(given, {"type", "causal", "scale"});
  const std::string type = choose_type(given, "type", {"bf16", "f16"});
  const bool causal = flag_option(given, "causal");
  const Json scale = given.value("scale", Json());
  if (!scale.is_null() && !(scale.is_number() && scale > 0)) {
    fail_input("\"scale\" must be a number above 0, not {}; without it, the scale is 1 / sqrt(D)",
               dump(scale));
  }

  OperationDefinition definition;
  definition.operation = {{"name", "attention"}, {"type", type}, {"causal", causal}, {"scale", scale}};
  definition.size_names = {"B", "H", "HKV", "NQ", "NK", "D"};
  const Json queries = {"B", "H", "NQ", "D"};
  const Json keys = {"B", "HKV", "NK", "D"};
  definition.arguments = {{{"name", "q"}, {"type", type}, {"shape", queries}},
                          {{"name", "k"}, {"type", type}, {"shape", keys}},
                          {{"name", "v"}, {"type", type}, {"shape", keys}},
                          {{"name", "o"}, {"type", type}, {"shape", queries}, {"access", "out"}}};
  definition.assume = {"min(B, H, HKV, NQ, NK, D) >= 1", "H % HKV == 0", "D <= 256"};
  // The mask lines the last query up with the last key, so an earlier query could be left with none.
  if (causal) definition.assume.push_back("NQ <= NK");
  return definition;
}

SourceText attention_reference(const Json& operation, Language language) {
  if (language == Language::sycl)
    fail_input("attention has no definition in SYCL; give the task a \"reference\"");
  return {.name = "attention reference",
          .text = fmt::format("{}#define ELEMENT {}\n{}{}{}", attention_directives(operation),
                              operation.at("type") == "f16" ? "KF_F16" : "KF_BF16",
                              task_resource("kernels/dialect.h"), task_resource("kernels/number_formats.h"),
                              task_resource("kernels/attention_reference.cu")),
          .language = language};
}

}  // namespace

std::string attention_directives(const Json& operation) {
  const Json& scale = operation.at("scale");
  return fmt::format("//kf let CAUSAL = {:d}\n//kf let SCALE = {}\n", operation.at("causal").get<bool>(),
                     scale.is_null() ? "D ** -0.5" : dump(scale));
}

std::vector<OperationKind> attention_operations() {
  return {{"attention", define_attention, attention_reference}};
}

}  // namespace kf
