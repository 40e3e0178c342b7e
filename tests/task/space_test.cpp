#include <fmt/format.h>

#include <cmath>
#include <set>

#include "fixture.hpp"
#include "task/space/group.hpp"

namespace kf::test {
namespace {

std::unique_ptr<Space> space_of(const std::string& directives) {
  return candidate_of(directives).space(matrix_instance(), test_device());
}

std::string knobs_over(std::string_view names, std::string_view values) {
  std::string text;
  for (const char name : names) text += fmt::format("//kf tune {} = {}\n", name, values);
  return text;
}

std::string random_number(Random& random, int depth) {
  constexpr std::array operators{"+", "-", "*", "//", "%", "/", "and", "or"};
  if (depth == 0)
    return random() % 4 == 0 ? std::to_string(random() % 7) : std::string(1, "ABCDE"[random() % 5]);
  const std::size_t choice = random() % operators.size();
  const std::string left = random_number(random, depth - 1);
  const std::string right =
      choice >= 3 && choice <= 5 ? std::to_string(1 + (random() % 4)) : random_number(random, depth - 1);
  return fmt::format("({} {} {})", left, operators.at(choice), right);
}

SpaceRules random_rules(Random& random) {
  SpaceRules rules;
  for (const char name : std::string_view("ABCDE")) {
    Knob& knob = rules.knobs.emplace_back(Knob{{name}, {}});
    for (auto value = static_cast<std::int64_t>(random() % 4); value >= -1; --value)
      knob.values.emplace_back(value * 2);
  }
  for (std::size_t count = 1 + (random() % 3); count > 0; --count) {
    constexpr std::array comparisons{"<", "<=", "==", "!=", ">", ">="};
    const std::string left = random_number(random, static_cast<int>(random() % 3));
    const char* comparison = comparisons.at(random() % comparisons.size());
    rules.requirements.push_back(
        Expression::parse(fmt::format("{} {} {}", left, comparison, random_number(random, 1)), "p"));
  }
  return rules;
}

std::set<Point> brute_force(const SpaceRules& rules) {
  std::set<Point> valid;
  for (Point point(rules.knobs.size());;) {
    Bindings bindings;
    for (std::size_t i = 0; i < point.size(); ++i)
      bindings[rules.knobs[i].name] = to_value(rules.knobs[i].values[point[i]]);
    if (std::ranges::all_of(rules.requirements, [&](const Expression& rule) { return rule.holds(bindings); }))
      valid.insert(point);
    std::size_t knob = 0;
    for (; knob < point.size() && ++point[knob] == rules.knobs[knob].values.size(); ++knob) point[knob] = 0;
    if (knob == point.size()) return valid;
  }
}

void check_samples_are_valid(const Space& space, int count) {
  Random random(7);
  std::set<Point> seen;
  for (int i = 0; i < count; ++i) {
    const Point point = space.sample(random).value();
    REQUIRE(space.is_valid(point));
    seen.insert(point);
  }
  CHECK(std::ssize(seen) > count / 2);
}

}  // namespace

TEST_CASE("a space counts, walks and samples exactly what brute force finds") {
  Random random(42);
  int inhabited = 0;
  for (int round = 0; round < 150; ++round) {
    const SpaceRules rules = random_rules(random);
    const std::set<Point> expected = brute_force(rules);
    CAPTURE(round, rules.requirements[0].text());
    if (expected.empty()) {
      REQUIRE_THAT(refusal([&] { make_space(rules, {}); }), ContainsSubstring("no knob values pass"));
      continue;
    }
    ++inhabited;
    const std::unique_ptr<Space> space = make_space(rules, {});
    REQUIRE(space->size().valid == static_cast<double>(expected.size()));
    std::multiset<Point> walked;
    for (auto point = space->next(std::nullopt); point; point = space->next(point)) walked.insert(*point);
    REQUIRE(std::ranges::equal(walked, expected));
    REQUIRE(expected.contains(space->sample(random).value()));
    const Point first = default_point(rules.knobs);
    REQUIRE(space->is_valid(first) == expected.contains(first));
    REQUIRE((find_unmet_requirement(rules, {}, first) == nullptr) == expected.contains(first));
  }
  CHECK(inhabited > 50);
}

TEST_CASE("a group that is too large to count still walks, estimates and samples evenly") {
  const std::string rule = GENERATE("A * B * C <= 2000", "A * B * C <= 12");
  SpaceRules rules{{{"A", {}}, {"B", {}}, {"C", {}}}, {}, {Expression::parse(rule, "p")}};
  for (std::int64_t value = 1; value <= 40; ++value) {
    for (Knob& knob : rules.knobs) knob.values.emplace_back(value);
  }
  const std::set<Point> expected = brute_force(rules);
  space::Checker checker(rules, {});
  const space::Walk walk(checker, checker.constraints());
  CHECK(count_group(walk, 100) == nullptr);
  const auto group = estimate_group(walk, 3'000'000);
  CHECK(group->size().is_estimate);
  CHECK(std::abs((group->size().valid / static_cast<double>(expected.size())) - 1) < 0.1);

  Point point(3);
  group->first(point);
  std::multiset<Point> walked{point};
  while (group->advance(point)) walked.insert(point);
  CHECK(std::ranges::equal(walked, expected));

  Random random(5);
  const auto is_small = [](const Point& other) { return other[0] < 2; };
  double small = 0;
  for (int i = 0; i < 1000; ++i) {
    group->sample(random, point);
    REQUIRE(expected.contains(point));
    small += is_small(point) ? 1 : 0;
  }
  CHECK(std::abs((small / 1000) - (static_cast<double>(std::ranges::count_if(expected, is_small)) /
                                   static_cast<double>(expected.size()))) < 0.06);
}

TEST_CASE("samples are uniform where branches differ in size") {
  const auto space = space_of(knobs_over("AB", "range(10)") + "//kf require A == 0 or B == 0");
  Random random(3);
  std::map<Point, int> hits;
  for (int i = 0; i < 19 * 400; ++i) ++hits[space->sample(random).value()];
  CHECK(hits.size() == 19);
  for (const auto& [point, count] : hits) CHECK(std::abs(count - 400) < 80);
}

TEST_CASE("10^11 points are counted exactly when each constraint is local") {
  std::string text = knobs_over("ABCDEFGHIJK", "range(10)");
  for (char name = 'A'; name < 'K'; ++name)
    text += fmt::format("//kf require {} != {}\n", name, static_cast<char>(name + 1));
  const auto space = space_of(text);
  CHECK(space->size().valid == 10 * std::pow(9, 10));
  CHECK_FALSE(space->size().is_estimate);
  check_samples_are_valid(*space, 100);
}

TEST_CASE("10^11 points under one constraint are estimated") {
  const auto space =
      space_of(knobs_over("ABCDEFGHIJK", "range(10)") + "//kf require (A+B+C+D+E+F+G+H+I+J+K) % 5 == 0");
  CHECK(space->size().is_estimate);
  CHECK(std::abs((space->size().valid / 2e10) - 1) < 0.05);
  CHECK(space->is_valid(space->next(space->next(std::nullopt)).value()));
  check_samples_are_valid(*space, 100);
}

TEST_CASE("very rare points are found") {
  const auto [rule, count] =
      GENERATE(table<std::string, double>({{"A == B == C == D", 1000}, {"A + B + C + D == 23", 1540}}));
  const auto space = space_of(knobs_over("ABCD", "range(1, 1001)") + "//kf require " + rule);
  CHECK(space->size().valid == count);
  check_samples_are_valid(*space, 50);
}

TEST_CASE("constraints see sizes, scalars, lets, texts and the device") {
  const Candidate candidate = candidate_of(R"(
      //kf tune T = float, __half
      //kf tune V = 1, 2, 3, 4, 128
      //kf require N % V == 0 && BYTES <= SM_COUNT // 16 && scale < 1
      //kf let BYTES = V * (4 if T == "float" else 2))");
  CHECK(candidate.space(matrix_instance(), test_device())->size().valid == 5);
  CHECK(candidate.space_needs_device());
  CHECK_FALSE(candidate_of("//kf tune V = 1\n//kf let B = SM_COUNT\n//kf require V").space_needs_device());
  CHECK_FALSE(candidate.unmet_requirement({1, 3}, matrix_instance(), test_device()));
  CHECK_THAT(candidate.unmet_requirement({0, 2}, matrix_instance(), test_device()).value(),
             ContainsSubstring("k.cu:4: require N % V"));
}

TEST_CASE("a candidate without knobs has one point") {
  const auto space = space_of("");
  CHECK(space->size().valid == 1);
  CHECK(space->next(std::nullopt) == Point{});
  CHECK_FALSE(space->next(Point{}));
  CHECK_FALSE(space->is_valid({0}));
}

TEST_CASE("constraints that leave nothing are named, and the innocent are not") {
  const std::string knobs = knobs_over("AB", "1, 2, 3") + "//kf require A <= B\n";
  CHECK(refusal([&] { space_of(knobs + "//kf require A > 5"); }) ==
        "k.cu:4: `A > 5`: no knob values pass this constraint");
  CHECK_THAT(refusal([&] { space_of(knobs + "//kf require A > 1\n//kf require B < 2"); }),
             ContainsSubstring("k.cu:5: `B < 2`") &&
                 ContainsSubstring("together with `A <= B` (k.cu:3) and `A > 1` (k.cu:4)"));
  CHECK_THAT(refusal([&] { space_of(knobs + "//kf require N < 10"); }),
             ContainsSubstring("`N < 10` with N=64"));
}

TEST_CASE("a division by zero in a constraint is an error unless another excludes the point") {
  const std::string knobs = knobs_over("AB", "0, 1, 2");
  CHECK_THAT(refusal([&] { space_of(knobs + "//kf require N % A == 0"); }),
             ContainsSubstring("k.cu:3") && ContainsSubstring("division by zero at A=0"));
  CHECK(space_of(knobs + "//kf require A * B > 0\n//kf require N % A == 0")->size().valid == 4);
  CHECK(space_of(knobs + "//kf let Q = N // A\n//kf require A == 0 or Q > 40")->size().valid == 6);
}

TEST_CASE("lets that double in size are refused quickly") {
  std::string text = "//kf tune L0 = 1, 2\n";
  for (int i = 1; i < 60; ++i) text += fmt::format("//kf let L{} = L{} + L{}\n", i, i - 1, i - 1);
  CHECK_THAT(refusal([&] { space_of(text + "//kf require L59"); }),
             ContainsSubstring("more terms than the limit"));
}

TEST_CASE("a walk through a vast and nearly empty space comes to an end") {
  const auto space =
      space_of(knobs_over("ABCDEFGHIJK", "range(10)") +
               "//kf require (A + 10 * B + 100 * C + 1000 * D + 10 ** 4 * E + 10 ** 5 * F + 10 ** 6 * G + 10 "
               "** 7 * H + 10 ** 8 * I + 10 ** 9 * J + 10 ** 10 * K) * 7919 % 1000000000039 == 0");
  const std::optional<Point> first = space->next(std::nullopt);
  REQUIRE(first == Point(11, 0));
  CHECK_FALSE(space->next(first));
}

TEST_CASE("a constraint that is too costly to sample by is named") {
  CHECK_THAT(refusal([] {
               space_of(knobs_over("AB", "range(1000)") +
                        "//kf require A != B\n//kf require sum(range(200000 + A + B)) > 5");
             }),
             ContainsSubstring("sum(range(") && ContainsSubstring("choosing one point"));
}

TEST_CASE("knob values go to JSON and back") {
  const std::vector<Knob> knobs =
      candidate_of("//kf tune A = 1, 2\n//kf tune T = float, int\n//kf tune R = 0.5, 2.0").knobs();
  const Point point{1, 1, 1};
  CHECK(describe_knobs(knobs, point) == "A=2 T=int R=2.0");
  CHECK(find_point(knobs, knobs_from_json(knobs_to_json(knobs, point))) == point);
  CHECK(find_point(knobs, {{"R", std::int64_t{2}}}) == Point{0, 0, 1});
  CHECK_FALSE(find_point(knobs, {{"A", std::int64_t{3}}}));
  CHECK_FALSE(find_point(knobs, {{"Z", std::int64_t{1}}}));
}

}  // namespace kf::test
