#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "task/operations/memory.hpp"
#include "task/operations/options.hpp"

namespace kf {
namespace {

struct LossTerm {
  std::string_view name;
  std::string_view formula;  ///< Over x and target; {0} is delta.
  bool has_probabilities = false;
};

constexpr std::array loss_terms{
    LossTerm{"mse", "(x - target) ** 2"},
    LossTerm{"l1", "abs(x - target)"},
    LossTerm{"huber", "d = abs(x - target); 0.5 * d * d if d < {0} else {0} * (d - 0.5 * {0})"},
    LossTerm{"smooth_l1", "d = abs(x - target); 0.5 * d * d / {0} if d < {0} else d - 0.5 * {0}"},
    LossTerm{"hinge", "relu(1 - x * target)"},
    LossTerm{"kl_div", "0 if target == 0 else target * (log(target) - x)", true},
    LossTerm{"bce_with_logits", "relu(x) - x * target + log1p(exp(-abs(x)))", true},
};

double loss_delta(const Json& operation, const LossTerm& term) {
  const Json delta = operation.value("delta", Json(1));
  if (operation.contains("delta") && term.formula.find('{') == std::string_view::npos)
    fail_input("\"delta\" is for huber and smooth_l1, not {}", term.name);
  if (!delta.is_number() || delta.get<double>() < std::numeric_limits<float>::min() ||
      delta.get<double>() > std::numeric_limits<float>::max())
    fail_input("\"delta\" must be a positive number that fits f32, not {}", dump(delta));
  return delta.get<double>();
}

}  // namespace

Json expand_loss(const Json& operation) {
  allow_options(operation, {"type", "out_type", "shape", "loss", "reduction", "delta"});
  std::vector<std::string> offered;
  offered.reserve(loss_terms.size());
  for (const LossTerm& term : loss_terms) offered.emplace_back(term.name);
  const LossTerm& term =
      *std::ranges::find(loss_terms, choose_option(operation, "loss", offered), &LossTerm::name);
  const std::string reduction = choose_option(operation, "reduction", {"mean", "sum", "none"});
  const std::string formula = fmt::format(fmt::runtime(term.formula), loss_delta(operation, term));

  Json expanded = operation;
  for (const char* key : {"loss", "reduction", "delta"}) expanded.erase(key);
  expanded["inputs"]["target"] = term.has_probabilities ? Json{{"range", {0, 1}}} : Json::object();
  if (reduction == "none") {
    expanded.update({{"name", "pointwise"}, {"formula", formula}});
    return expanded;
  }
  Axes axes(parse_memory_shape(operation.value("shape", Json::array({"M", "N"})), "\"shape\"").size());
  std::iota(axes.begin(), axes.end(), 0);
  expanded.update({{"name", "reduce"}, {"fold", reduction}, {"axis", axes}, {"before", formula}});
  return expanded;
}

void parse_cross_entropy(MemoryOperation& parsed) {
  using enum MemoryOperation::Operand::Source;
  const std::string& classes = parsed.shape.back();
  if (parsed.shape.size() < 2 || classes == "1")
    fail_input(R"("shape" must be the axes of the rows and then the classes, such as ["M", "N"])");
  for (const char* name : {"x", "y", "target"}) {
    if (std::ranges::count(parsed.shape, name) != 0)
      fail_input("\"shape\": {} names a tensor, so it cannot name a size", name);
  }
  parsed.core = "logsumexp";
  parsed.axes = {parsed.shape.size() - 1};
  parsed.out_axes = parsed.axes_except(parsed.axes);
  parsed.out_shape.assign(parsed.shape.begin(), parsed.shape.end() - 1);
  parsed.inputs = {{"x", *parse_data_type(parsed.json.at("type").get<std::string>()), parsed.shape},
                   {"target", DataType::i64, parsed.out_shape, Json::array({-1, classes + " - 1"})}};
  parsed.before = {parse_formula("x"), {{tensor, 0, parsed.all_axes()}}};
  parsed.after = {parse_formula("where(target < 0, 0, y - x)"),
                  {{tensor, 1, parsed.out_axes}, {}, {picked, 0}}};
}

}  // namespace kf
