// The operations that stand for a network's layers: windows, losses and the norms over channels.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <regex>

#include "device/backends.hpp"
#include "kf/error.hpp"
#include "task/operations/operation.hpp"
#include "templates/memory_rig.hpp"

namespace kf {
namespace {

struct LayerExample {
  std::string operation;
  test::MemoryRig::Values last_output;
};

/// Worked out by hand, for x = [[1, 2, 6], [0, -3, 0]].
std::vector<LayerExample> layer_examples() {
  return {
      {R"({"name": "pool", "shape": ["M", "N"], "axis": 1, "window": 2, "padding": 1, "before": "x - 1"})",
       {0, 5, -1, -1}},
      {R"({"name": "pool", "shape": ["M", "N"], "axis": [0, 1], "fold": "mean", "window": 2, "ceil": true})",
       {0, 3}},
      {R"({"name": "depthwise", "shape": ["M", "N"], "axis": 1, "window": 2, "padding": 1, "dilation": 2,
           "bias": true, "before": "x + 1"})",
       {40, 82, 13, 22, 20, 18}},
      {R"({"name": "batchnorm", "shape": ["M", "N"], "statistics": true})", {0.25, 6.25, 9}},
      {R"x({"name": "reduce", "fold": "max", "spread": true, "before": "abs(x)", "after": "x / y"})x",
       {1.0 / 6, 2.0 / 6, 1, 0, -1, 0}},
      {R"({"name": "cross_entropy"})", {0, std::log(2 + std::exp(-3)) + 3}},
  };
}

TEST_CASE("windows, norms and losses give worked answers") {
  test::MemoryRig rig(GENERATE(Language::opencl, Language::cuda));
  const test::MemoryRig::Inputs inputs{
      {"x", {1, 2, 6, 0, -3, 0}}, {"weight", {1, 10, 1, -1}}, {"bias", {10, 20}}, {"target", {-1, 1}}};
  for (const LayerExample& example : layer_examples()) {
    INFO(example.operation);
    const test::MemoryOffer offer(example.operation, {{"M", 2}, {"N", 3}}, rig.info());
    test::require_close(rig.run_reference(offer, inputs), example.last_output, 1e-7);
    const TemplateCandidate& offered = offer.candidates.at(0);
    test::require_close(rig.run(offer.realize(offered, offered.suggestions.at(0)), offer.instance, inputs),
                        example.last_output, 2e-5);
  }
}

const std::vector<std::string>& tiled_windows() {
  static const std::vector<std::string> operations{
      R"({"name": "pool", "shape": ["N", "H", "W", "C"], "axis": [1, 2], "fold": "mean", "window": 3,
          "stride": 2, "padding": 1, "ceil": true, "count_padding": false, "inputs": {"b": ["C"]},
          "before": "x + b"})",
      R"x({"name": "depthwise", "type": "f16", "shape": ["N", "C", 3, "H", "W"], "window": [2, 2, 1],
           "padding": [0, 1, 0], "dilation": [1, 3, 1], "stride": [1, 2, 1], "after": "relu(y)"})x",
  };
  return operations;
}

TEST_CASE("a window's tiles agree with its definition where they do not fill the output") {
  test::MemoryRig rig(GENERATE(Language::opencl, Language::cuda));
  for (const std::string& operation : tiled_windows()) {
    INFO(operation);
    const test::MemoryOffer offer(operation, {{"N", 2}, {"C", 3}, {"H", 12}, {"W", 7}}, rig.info());
    Random random(1);
    test::MemoryRig::Inputs inputs;
    for (const BufferSpec& spec : offer.instance.buffers) {
      for (std::int64_t i = 0; i < spec.count(); ++i) inputs[spec.name].push_back(random() % 17 - 8.0);
    }
    const Realization tiled = offer.realize(offer.candidates.at(0), {{"TILE_ROWS", 4}, {"THREAD_TILES", 2}});
    test::require_close(rig.run(tiled, offer.instance, inputs), rig.run_reference(offer, inputs), 2e-5);
  }
}

TEST_CASE("windows, norms and losses compile under bare NVRTC, with wide indices") {
  const test::TempFolder scratch;
  try {
    const std::unique_ptr<Backend> backend = make_backend(Language::cuda);
    const std::unique_ptr<Compiler> compiler = backend->make_compiler(scratch.path());
    for (const LayerExample& example : layer_examples()) {
      const test::MemoryOffer offer(example.operation, {{"M", 1 << 20}, {"N", 4099}},
                                    test::memory_test_gpu(90));
      for (const TemplateCandidate& offered : offer.candidates) {
        const std::string source = offer.realize(offered, offered.suggestions.at(0)).source;
        const BuildOutput built =
            compiler->compile({.source = source, .compiler = "nvrtc", .device = offer.device});
        INFO(offered.name << built.log);
        CHECK(built.ok);
        CHECK(source.find("KF_WIDE_INDEX 1") != std::string::npos);
      }
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::missing) throw;
    SKIP(error.what());
  }
}

TEST_CASE("layers give their arguments") {
  const auto [operation, shapes] = GENERATE(table<std::string, std::string>({
      {R"({"name": "groupnorm", "weight": true})", "x[N,G,C,H,W] weight[G,C,1,1] y[N,G,C,H,W] "},
      {R"({"name": "instancenorm", "bias": true, "statistics": true})",
       "x[N,C,H,W] bias[C,1,1] y[N,C,H,W] mean[N * C] variance[N * C] "},
      {R"({"name": "depthwise", "window": [3, 1], "padding": [1, 0]})",
       "x[N,C,H,W] weight[C,3,1] y[N,C,H,W] "},
      {R"({"name": "loss", "loss": "huber", "delta": 2})", "x[M,N] target[M,N] y[1] "},
      {R"({"name": "loss", "loss": "kl_div", "reduction": "none"})", "x[M,N] target[M,N] y[M,N] "},
  }));
  const OperationDefinition definition = define_operation(Json::parse(operation));
  std::string text;
  for (const Json& argument : definition.arguments)
    text += argument.at("name").get<std::string>() + dump(argument.at("shape")) + ' ';
  std::erase(text, '"');
  CHECK(text == shapes);
  CHECK(define_operation(definition.operation).operation == definition.operation);
}

TEST_CASE("a bad layer names its fault") {
  const auto [operation, message] = GENERATE(table<std::string, std::string>({
      {R"({"name": "pool"})", R"(needs a "window")"},
      {R"({"name": "pool", "window": [2, 2, 2]})", "a list of 2 such"},
      {R"({"name": "pool", "window": 2, "stride": 0})", R"("stride" must be)"},
      {R"({"name": "pool", "window": 2, "padding": 2})", "more than half"},
      {R"({"name": "pool", "window": 2, "axis": [0, 2]})", "follow one another"},
      {R"({"name": "pool", "window": 2, "fold": "mean", "dilation": 2})", "takes no"},
      {R"({"name": "pool", "window": 2, "inputs": {"b": ["W"]}, "before": "x + b"})", "b belongs to an axis"},
      {R"({"name": "depthwise", "window": 2, "inputs": {"weight": 1}})", "the convolution's filter"},
      {R"({"name": "groupnorm", "shape": ["N", "C"]})", "at least 3 axes"},
      {R"({"name": "batchnorm", "statistics": true, "inputs": {"mean": 0}})", "already adds an output"},
      {R"({"name": "reduce", "fold": "argmax", "spread": true})", "offered: sum, mean"},
      {R"({"name": "loss", "loss": "l1", "delta": 1})", "is for huber"},
      {R"({"name": "loss", "loss": "huber", "delta": 0})", "positive"},
      {R"({"name": "cross_entropy", "shape": ["N"]})", "then the classes"},
      {R"({"name": "softmax", "shape": ["M", "null"]})", "a meaning of its own"},
      {R"({"name": "softmax", "inputs": {"kf_length": 1}})", "starts with kf_"},
  }));
  CHECK_THROWS_WITH(define_operation(Json::parse(operation)), Catch::Matchers::ContainsSubstring(message));
}

TEST_CASE("every name that a memory-bound template declares is reserved") {
  const std::string operation =
      GENERATE(R"({"name": "pointwise", "formula": "x"})", R"({"name": "transpose"})", R"({"name": "scan"})",
               R"({"name": "softmax", "axis": 0})",
               R"({"name": "pool", "shape": ["M", "N"], "axis": 1, "window": 2})");
  const std::regex declaration(R"(//kf (?:tune|let|scratch) (\w+))");
  const test::MemoryOffer offer(operation, {{"M", 512}, {"N", 4096}}, test::memory_test_gpu(GENERATE(90, 0)));
  for (const TemplateCandidate& offered : offer.candidates) {
    for (std::sregex_iterator found(offered.source.begin(), offered.source.end(), declaration), end;
         found != end; ++found) {
      CHECK_THROWS_WITH(define_operation({{"name", "softmax"}, {"shape", {(*found)[1].str()}}}),
                        Catch::Matchers::ContainsSubstring("is reserved"));
    }
  }
}

}  // namespace
}  // namespace kf
