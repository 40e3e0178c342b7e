#include "templates/gemm/gemm_problem.hpp"

#include <fmt/format.h>

#include <map>

#include "base/json.hpp"
#include "templates/kernel_text.hpp"

namespace kf {
namespace {

std::string activation_call(const GemmProblem& problem) {
  if (problem.activation == "none") return "x";
  if (problem.activation == "relu" || problem.device.language != Language::cuda) {
    return problem.activation + "(x)";
  }
  // The quick forms err far less than rounding to 16 bits does.
  return fmt::format("{}<{}>(x)", problem.activation, problem.element_bytes == 2);
}

std::map<std::string, std::string> gemm_placeholders(const GemmProblem& problem) {
  const auto flag = [](bool value) { return value ? "1" : "0"; };
  return {{"type", problem.type},
          {"tensor_type", problem.type == "f32" ? "tf32" : problem.type},
          {"element_bytes", std::to_string(problem.element_bytes)},
          {"batched", flag(problem.batched)},
          {"matrices", problem.batched ? "B" : "1"},
          {"has_bias", flag(problem.has_bias)},
          {"bias", problem.has_bias ? "bias" : "null"},
          {"activation", activation_call(problem)},
          {"a_k_major", flag(problem.a_k_major)},
          {"b_k_major", flag(problem.b_k_major)},
          {"pack_a", flag(problem.packs_a())},
          {"pack_b", flag(problem.packs_b())},
          {"a_source", problem.packs_a() ? "packed_a" : "a"},
          {"b_source", problem.packs_b() ? "packed_b" : "b"}};
}

}  // namespace

GemmProblem::GemmProblem(const TemplateRequest& request) : device(request.device) {
  const Json operation = Json::parse(request.operation_json);
  const std::string layout = operation.at("layout");
  type = operation.at("type");
  activation = operation.at("activation");
  batched = operation.at("batched");
  has_bias = operation.at("bias");
  a_k_major = layout[0] == 'n';
  b_k_major = layout[1] == 't';
  element_bytes = type == "f32" ? 4 : 2;
  may_use_tensor_cores = device.arch >= 80 && (type != "f32" || request.precision != Precision::strict);
  matrices = batched ? request.sizes.at("B") : 1;
  m = request.sizes.at("M");
  n = request.sizes.at("N");
  k = request.sizes.at("K");
}

std::string GemmProblem::source(std::string_view file) const {
  const auto values = gemm_placeholders(*this);
  std::string text = kernel_text(file);
  for (std::size_t start = text.find('$'); start != std::string::npos; start = text.find('$', start)) {
    const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", start + 1);
    text.replace(start, end - start, values.at(text.substr(start + 1, end - start - 1)));
  }
  return text;
}

}  // namespace kf
