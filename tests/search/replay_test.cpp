#include "search/replay.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kf/error.hpp"
#include "search/measured/space_file.hpp"
#include "support/temp_folder.hpp"

namespace kf::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view four_points = "A,B,time_ms\n1,1,4\n1,2,\n2,1,2\n2,2,1\n";

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xff\xfe";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

std::string refusal_of(const ReplayRequest& request) {
  try {
    replay(request);
  } catch (const Error& error) {
    CHECK(error.kind() == ErrorKind::bad_input);
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("a space reads the same however it was saved") {
  const std::string text = GENERATE(as<std::string>(), "BLOCK,TYPE,time_ms\n32,half,1.5\n64,float,",
                                    "\xef\xbb\xbf"
                                    "BLOCK,TYPE,time_ms\r\n32,half,1.5\r\n64,float,\r\n",
                                    as_utf16("BLOCK\tTYPE\ttime_ms\r\n32\thalf\t1.5\r\n64\tfloat\t\r\n"),
                                    "sep=;\nBLOCK;TYPE;time_ms\n32;half;1,5\n64;float;\n",
                                    "Run of 3 May, \"final\n\n\"BLOCK\", \"TYPE\" ,Time (ms),\n,,,\n32.0, "
                                    "half ,\"1,5\",\n# slow\n64,float,\"\",\n\n",
                                    ",time_us,TYPE,BLOCK\n0,1.5e3,half,32\n1,,float,64\n");
  CAPTURE(text);
  const MeasuredSpace space = read_space_file(TempFolder().write("space.csv", text));
  REQUIRE(space.knobs().size() == 2);
  CHECK(space.knobs()[0].name == "BLOCK");
  CHECK(space.knobs()[0].values == std::vector<KnobValue>{32, 64});
  CHECK(space.knobs()[1].values == std::vector<KnobValue>{"half", "float"});
  CHECK(space.measure({0, 0}).time_us == 1500);
  CHECK_FALSE(space.measure({1, 1}).time_us);
  CHECK_FALSE(space.is_valid({0, 1}));
}

TEST_CASE("columns that are plainly no knobs are left out, unless the rows need them") {
  std::string text = "A,B,time_ms,joules,Status,why\n";
  std::string one_knob = "A,B,time_ms\n";
  for (int row = 0; row < 25; ++row) {
    text += fmt::format("{},{},1,{}.5,ok,{}\n", row / 5, row % 5, row, row == 3 ? "slow" : "");
    one_knob += fmt::format("{},{},1\n", row, row % 2);
  }
  std::vector<std::string> left_out;
  CHECK(read_space_file(TempFolder().write("space.csv", text), &left_out).knobs().size() == 2);
  CHECK(left_out == std::vector<std::string>{"Status", "joules", "why"});
  CHECK(read_space_file(TempFolder().write("space.csv", one_knob)).knobs().size() == 2);
}

TEST_CASE("a malformed space is refused with the line and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>(
      {{"", "line 1: the file is empty"},
       {"A,B\n1,2\n", "line 1: no time_ms column"},
       {"A,time_ms\n", "line 1: no rows"},
       {"A,A,time_ms\n1,1,1\n", "line 1: the column \"A\" repeats"},
       {"A,,time_ms\n1,1,1\n", "line 1: column 2 has no name"},
       {"A,time_ms\n1,1\n\n2\n", "line 4: expected 2 fields"},
       {"A,time_ms\n1,1,5\n", "line 2: expected 2 fields"},
       {"A,time_ms\n\"a\nb\",1\n\"2,1\n", "line 4: a quote is never closed"},
       {"A,time_ms\n1,1\n2,fast\n", "line 3: time_ms is \"fast\", not a positive number"},
       {"A,time_ms\n1,-1\n", "line 2: time_ms is \"-1\""},
       {"A,time_ms\n1,0\n", "line 2: time_ms is \"0\""},
       {"A,time_ms\n1,nan\n", "line 2: time_ms is \"nan\""},
       {"A,B,time_ms\n1,1,1\n2,n/a,1\n2,2,1\n", "line 3: B is \"n/a\", but a number on every other line"},
       {"A,time_ms\n,1\n", "line 2: A is \"\", but every knob needs a value"},
       {"A,time_ms\n1,1\n2,1\n1.0,3\n", "line 4: duplicate of the knob values on line 2"},
       {"A;time_ms\n512;1,5\n1.024;2,5\n", "line 3: A is \"1.024\", which may hold decimals or thousands"},
       {"A,time_ms\n1,998.5\n2,\"1,002\"\n", "line 3: time_ms is \"1,002\", which may hold"},
       {"A,time_ms\n1,\n2,\n", "no line has a time"}}));
  CHECK_THAT(refusal_of({.space = TempFolder().write("bad.csv", text)}),
             ContainsSubstring("bad.csv: " + message));
}

TEST_CASE("replay scores the best time within the budget, in which failures count") {
  const TempFolder folder;
  ReplayRequest request{
      .space = folder.write("space.csv", four_points), .seeds = 2, .strategy = "exhaustive"};
  request.parallel = GENERATE(1, 3);
  for (const auto& [evaluations, fraction] : {std::pair(2, 0.25), std::pair(3, 0.5), std::pair(1000, 1.0)}) {
    request.evaluations = evaluations;
    const Json result = replay(request);
    CHECK(result.at("format") == 1);
    CHECK(result.at("fraction_of_optimum") == fraction);
    CHECK(result.at("evaluations") == std::min(evaluations, 4));
  }
}

TEST_CASE("replay takes a space of one point without knobs") {
  CHECK(replay({.space = TempFolder().write("one.csv", "time_ms\n2\n")}).at("fraction_of_optimum") == 1.0);
}

TEST_CASE("replay hands its priors to the strategy") {
  const TempFolder folder;
  ReplayRequest request{.space = folder.write("space.csv", four_points), .evaluations = 1};
  request.priors = {folder.write("prior.csv", "B,A,time_ms\n1,2,5\n2,2,7\n")};
  CHECK(replay(request).at("fraction_of_optimum") == 0.5);
  request.priors = {folder.write("other.csv", "C,time_ms\n1,5\n")};
  CHECK_THAT(refusal_of(request), ContainsSubstring("other.csv: its header shares no knob"));
}

TEST_CASE("replay refuses a request that makes no sense") {
  const TempFolder folder;
  const std::filesystem::path space = folder.write("space.csv", four_points);
  CHECK_THAT(refusal_of({.space = space, .evaluations = 0}), ContainsSubstring("evaluations"));
  CHECK_THAT(refusal_of({.space = space, .seeds = 0}), ContainsSubstring("seeds"));
  CHECK_THAT(refusal_of({.space = space, .strategy = "best"}), ContainsSubstring("unknown strategy"));
  CHECK_THAT(refusal_of({.space = folder.path() / "absent.csv"}), ContainsSubstring("absent.csv"));
}

}  // namespace kf::test
