#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "task/operations/formula.hpp"
#include "task/operations/operation.hpp"

namespace kf {
namespace {

/// Such as "x:f32[M,N] y:f32[M]".
std::string memory_signature(const OperationDefinition& definition) {
  std::string text;
  for (const Json& argument : definition.arguments) {
    text += fmt::format("{}{}:{}{}", text.empty() ? "" : " ", argument.at("name").get<std::string>(),
                        argument.at("type").get<std::string>(),
                        argument.contains("shape") ? dump(argument.at("shape")) : "");
  }
  std::erase(text, '"');
  return text;
}

TEST_CASE("a memory-bound operation gives its arguments") {
  const auto [operation, signature] = GENERATE(table<std::string, std::string>({
      {R"({"name": "softmax", "type": "bf16"})", "x:bf16[M,N] y:bf16[M,N]"},
      {R"({"name": "reduce", "axis": 0, "out_type": "float16"})", "x:f32[M,N] y:f16[N]"},
      {R"({"name": "reduce", "axis": [1, 0]})", "x:f32[M,N] y:f32[1]"},
      {R"({"name": "reduce", "fold": "argmax", "keepdims": true})", "x:f32[M,N] y:i64[M,1]"},
      {R"({"name": "layernorm", "shape": ["B", "C", 7], "axis": 1, "weight": true, "bias": true})",
       "x:f32[B,C,7] weight:f32[C,1] bias:f32[C,1] y:f32[B,C,7]"},
      {R"({"name": "transpose", "shape": ["A", "B", "C"]})", "x:f32[A,B,C] y:f32[A,C,B]"},
      {R"({"name": "transpose", "inputs": {"b": ["M"]}, "after": "y + b"})",
       "x:f32[M,N] b:f32[M] y:f32[N,M]"},
      {R"({"name": "pointwise", "inputs": {"a": {"type": "bool"}, "b": ["M", 1], "s": 2}, "formula": "a*b*s/N"})",
       "a:bool[M,N] b:f32[M,1] s:f32 y:f32[M,N]"},
  }));
  const OperationDefinition definition = define_operation(Json::parse(operation));
  CHECK(memory_signature(definition) == signature);
  // The templates and the reference read the completed form again.
  CHECK(define_operation(definition.operation).operation == definition.operation);
}

TEST_CASE("a bad memory-bound operation names its fault") {
  const auto [operation, message] = GENERATE(table<std::string, std::string>({
      {R"({"name": "softmax", "type": "f64"})", "offered: f32, f16, bf16"},
      {R"({"name": "softmax", "axes": 1})", R"(did you mean "axis")"},
      {R"({"name": "softmax", "axis": 2})", "from -2 to 1"},
      {R"({"name": "softmax", "axis": [1, -1]})", "names axis 1 twice"},
      {R"({"name": "softmax", "axis": []})", "is empty"},
      {R"({"name": "softmax", "shape": ["M", 0]})", "0 is neither"},
      {R"({"name": "softmax", "shape": ["M\n//kf zero y"]})", "is neither"},
      {R"({"name": "softmax", "shape": ["x"]})", "x names a tensor"},
      {R"({"name": "softmax", "before": "y"})", R"(only "after" can read)"},
      {R"({"name": "softmax", "after": "x"})", "must read y"},
      {R"({"name": "scan", "fold": "mean"})", "offered: sum, prod, max, min"},
      {R"({"name": "reduce", "correction": 0})", "is for var and std"},
      {R"({"name": "reduce", "fold": "argmin", "after": "y + 1"})", "gives indices"},
      {R"({"name": "reduce", "after": "y + x"})", "[M, N], which does not broadcast to [M]"},
      {R"({"name": "rmsnorm", "eps": -1})", "not negative"},
      {R"({"name": "rmsnorm", "weight": true, "inputs": {"weight": ["N"]}})", "already adds"},
      {R"({"name": "rmsnorm", "weight": true, "after": "y +"})", R"("after": column 4)"},
      {R"({"name": "transpose", "order": [1]})", "each of the 2 axes"},
      {R"({"name": "pointwise"})", R"(needs a "formula")"},
      {R"({"name": "pointwise", "formula": 1})", "in a string"},
      {R"({"name": "pointwise", "formula": "x + bais", "inputs": {"bias": ["N"]}})",
       R"(did you mean "bias")"},
      {R"({"name": "pointwise", "formula": "x", "inputs": {"b": ["N"]}})",
       R"(no formula reads the input "b")"},
      {R"({"name": "pointwise", "formula": "x", "inputs": {"a b": ["N"]}})", "letters, digits"},
      {R"({"name": "pointwise", "formula": "b", "inputs": {"b": {"type": "f64"}}})",
       R"(input "b": unknown type)"},
  }));
  CHECK_THROWS_WITH(define_operation(Json::parse(operation)), Catch::Matchers::ContainsSubstring(message));
}

TEST_CASE("a bad formula gives the column and the cause") {
  const auto [formula, message] = GENERATE(table<std::string, std::string>({
      {"", "column 1: expected a number, a name or \"(\", not the end"},
      {"(x + 1", "column 7: expected \")\""},
      {"x y", "column 3: expected an operator"},
      {"t = x t", "column 7: expected \";\""},
      {"x if x", "expected \"else\""},
      {"1 + sigmiod(x)", R"(column 5: unknown function "sigmiod"; did you mean "sigmoid")"},
      {"max(x)", "max takes 2 arguments, not 1"},
      {"1e60", "within the range of f32"},
      {"x // 2", "column 4"},
      {"x; }", "column 2"},
      {"x + \xff", "column 5"},
      {std::string(100000, '('), "nested too deeply"},
      {std::string(100000, '-'), "nested too deeply"},
  }));
  CHECK_THROWS_WITH(parse_formula(formula), Catch::Matchers::ContainsSubstring(message));
}

TEST_CASE("a formula's code holds none of its names, and computes a named part once") {
  const Formula formula = parse_formula("threadIdx = exp(asm); threadIdx * threadIdx + __global");
  CHECK(formula.names == std::vector<std::string>{"asm", "__global"});
  CHECK(formula_code(formula, "f", {.qualifier = "inline"}) ==
        "inline float f(float v0, float v1) {\n  const float t0 = v0;\n  const float t1 = exp(t0);\n"
        "  const float t2 = t1 * t1;\n  const float t3 = v1;\n  const float t4 = t2 + t3;\n  return "
        "t4;\n}\n\n");
}

}  // namespace
}  // namespace kf
