#include <fmt/format.h>

#include "fixture.hpp"

namespace kf::test {
namespace {

Value evaluated(const std::string& text) {
  return Expression::parse(text, "k.cu:3")
      .evaluate({{"N", {std::int64_t{10}}}, {"T", {std::string("half")}}});
}

}  // namespace

TEST_CASE("expressions have Python's meaning") {
  const auto [text, expected] =
      GENERATE(values<Case>({{"1 + 2 * 3 - 4", "3"},
                             {"7 / 2", "3.5"},
                             {"8 / 2", "4.0"},
                             {"-7 // 2", "-4"},
                             {"-7 % 3", "2"},
                             {"7 % -3", "-2"},
                             {"7.5 // 2", "3.0"},
                             {"-7.5 % 2", "0.5"},
                             {"-2 ** 2", "-4"},
                             {"2 ** 3 ** 2", "512"},
                             {"2 ** -1", "0.5"},
                             {"1 << 4 | 3 & 6 ^ 1", "19"},
                             {"~N", "-11"},
                             {"-9 >> 1", "-5"},
                             {"1 < N <= 10", "1"},
                             {"30 > N > 20", "0"},
                             {"0 or N", "10"},
                             {"N and 3", "3"},
                             {"not N == 3", "1"},
                             {"1 if N > 20 else 2 if N > 5 else 3", "2"},
                             {"0 and 1 / 0", "0"},
                             {"N in (1, 10)", "1"},
                             {"N not in [1, 10]", "0"},
                             {"T == 'half'", "1"},
                             {"T == 3", "0"},
                             {"4 == 4.0", "1"},
                             {"True + true", "2"},
                             {"0x10 + 0b11 + 1_000", "1019"},
                             {"1e-1 + .5", "0.6"},
                             {"[1, 2] + list(range(4, 13, 4))", "[1, 2, 4, 8, 12]"},
                             {"range(3, 0, -1)", "[3, 2, 1]"},
                             {"[0] * 3", "[0, 0, 0]"},
                             {"[2**i for i in range(6) if i % 2]", "[2, 8, 32]"},
                             {"[i * j for i in (1, 2) for j in range(i)]", "[0, 0, 2]"},
                             {"[N for N in [N + 1]]", "[11]"},
                             {"sum(i for i in range(N))", "45"},
                             {"[5, 6, 7][-1]", "7"},
                             {"max([3, 9]) - min(4, 2, 8)", "7"},
                             {"sorted([3, 1.5, 2])", "[1.5, 2, 3]"},
                             {"len(range(N))", "10"},
                             {"int(-2.7)", "-2"},
                             {"round(2.5)", "2"},
                             {"math.ceil(N / 4)", "3"},
                             {"log2(8)", "3.0"},
                             {"abs(-N)", "10"},
                             {"all([1, 0]) or any([0, 2])", "1"},
                             {"prod([2, 3, 4])", "24"}}));
  CAPTURE(text);
  CHECK(describe(evaluated(text)) == expected);
}

TEST_CASE("expressions take C's logic and cdiv") {
  CHECK(describe(evaluated("[N && 3, 0 || N, !N, !0 + 1]")) == "[1, 1, 0, 2]");
  CHECK(describe(evaluated("[cdiv(N, 4), cdiv(8, 4), cdiv(0, 4)]")) == "[3, 2, 0]");
}

TEST_CASE("a bad expression is refused with its place and cause") {
  const Case bad =
      GENERATE(values<Case>({{"1 // (N - 10)", "with N=10: division by zero"},
                             {"1 % 0", "division by zero"},
                             {"1.5 / 0", "division by zero"},
                             {"cdiv(N, 0)", "division by zero"},
                             {"2 ** 63", "overflows"},
                             {"1 << 63", "overflows"},
                             {"9223372036854775807 + 1", "overflows"},
                             {"(-9223372036854775807 - 1) // -1", "overflows"},
                             {"1e308 * 10", "overflows"},
                             {"99999999999999999999", "does not fit"},
                             {"T + 1", "not a number"},
                             {"T < 1", "cannot be compared"},
                             {"[1][1]", "outside a list"},
                             {"max([])", "empty list"},
                             {"sqrt(-1)", "no finite value"},
                             {"cdvi(N, 2)", "did you mean \"cdiv\""},
                             {"cdiv(N)", "cannot take 1"},
                             {"N ? 1 : 2", "a if condition else b"},
                             {"N = 3", "write =="},
                             {"(N", "expected \")\""},
                             {"N N", "expected an operator"},
                             {"", "missing"},
                             {"'a", "closing"},
                             {"N × 2", "× 2"},
                             {"range(10 ** 12)", "limit of 1000000 steps"},
                             {"[0] * 10 ** 12", "limit of 1000000 steps"},
                             {"[0 for i in range(9999) for j in range(9999) if 0]", "limit of 1000000 steps"},
                             {repeated("(", 5000) + "1", "nested deeper"},
                             {repeated("-", 5000) + "1", "nested deeper"},
                             {"1" + repeated("+1", 5000), "chained deeper"}}));
  CAPTURE(bad.input.substr(0, 60));
  CHECK_THAT(refusal([&] { evaluated(bad.input); }),
             ContainsSubstring("k.cu:3: ") && ContainsSubstring(bad.expected));
}

TEST_CASE("a count may be a whole real, but no fraction") {
  CHECK(Expression::parse("8 / 2", "p").integer({}) == 4);
  CHECK_THAT(refusal([] { Expression::parse("7 / 2", "p").integer({}); }), ContainsSubstring("cdiv"));
}

TEST_CASE("free names leave out loop variables, and unknown ones draw a suggestion") {
  const Expression expression = Expression::parse("sum(i * BLOKC for i in range(N))", "p");
  CHECK(expression.names() == std::set<std::string>{"BLOKC", "N"});
  CHECK_THAT(refusal([&] { expression.check_names({"BLOCK", "N"}); }),
             ContainsSubstring("did you mean \"BLOCK\""));
}

TEST_CASE("division, remainder and cdiv agree for any signs") {
  const Expression law = Expression::parse(
      "a // b * b + a % b == a and abs(a % b) < abs(b) and a % b * b >= 0 and cdiv(a, b) == ceil(a / b)"
      " and float(a) // b == a // b and float(a) % b == a % b",
      "p");
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    const auto a = static_cast<std::int64_t>(random() % 2001) - 1000;
    const auto b = static_cast<std::int64_t>(1 + (random() % 50)) * (i % 2 == 0 ? 1 : -1);
    CAPTURE(a, b);
    REQUIRE(law.holds(to_bindings({{"a", a}, {"b", b}})));
  }
}

}  // namespace kf::test
