#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "search/rewrite/advice.hpp"
#include "search/rewrite_fixture.hpp"

namespace kf::test {
namespace {

using Catch::Matchers::ContainsSubstring;

Exchange ask_about(RewriteBench& bench, const std::string& parent) {
  return bench.ask({.context = R"({"step": "rewrite", "parent": ")" + parent + "\"}"});
}

std::string distinct_answer(std::size_t number) {
  return whole_answer(kernel_with("int v" + std::to_string(number) + ";"));
}

}  // namespace

TEST_CASE(
    "a prompt holds the task, the device, the parent with its findings, and relatives with their times") {
  RewriteBench bench(kernel_with("// start"),
                     R"("guidance": "Mind {{advice}} ```", "vary": {"N": [1, 9999]},)");
  bench.answer(ask_about(bench, "start"), "Lesson: fewer passes\n" + whole_answer(kernel_with("int fast;")),
               20);
  bench.answer(ask_about(bench, "start"), whole_answer(kernel_with("int slow;")), 300);
  Rewrite& parent = bench.answer(ask_about(bench, "start"), whole_answer(kernel_with("int own;")), 60);
  parent.findings = "The loads are not coalesced.";
  const RewriteSetting setting{
      {bench.task, bench.start}, bench.task.shapes[0], {.name = "Test GPU"}, bench.prompts};
  const LlmPrompt prompt = Prompter(setting, bench.dialogue->lineage())
                               .prompt_for({.step = Step::edit, .parent = &parent, .hints = {0, 0, -1}});
  for (const char* part : {"`x`: f32[N], input", "N=4096", "N from 1 to 9999", "Mind {{advice}} ```",
                           "Test GPU", "//kf launch", "NVRTC", "// start"})
    CHECK_THAT(prompt.system, ContainsSubstring(part));
  CHECK_THAT(prompt.system, !ContainsSubstring("{{#") && !ContainsSubstring("EVOLVE") &&
                                !ContainsSubstring("Search headers"));
  std::size_t at = 0;
  for (const char* part : {"Pitfalls", "Lesson: fewer passes", "A faster kernel", "takes 20 us", "int fast;",
                           "A slower kernel", "takes 300 us", "int slow;", "takes 60 us", "int own;",
                           "not coalesced", "with edits", "Coordinate less"}) {
    at = prompt.messages[0].text.find(part, at);
    INFO(part);
    REQUIRE(at != std::string::npos);
  }
}

TEST_CASE("a broken kernel goes back to the model with its error") {
  RewriteBench bench;
  bench.begin(GENERATE("map-elites", "mcts"));
  bench.answer(bench.ask(), whole_answer(kernel_with("oops;")), std::nullopt);
  Exchange exchange = bench.ask();
  for (std::size_t turn = 0; turn < 4 && exchange.question.purpose != "repair"; ++turn) {
    bench.answer(exchange, distinct_answer(turn), 150);
    exchange = bench.ask();
  }
  CHECK_THAT(parent_part(exchange.question),
             ContainsSubstring("fails as compile_error") && ContainsSubstring("\"oops\" is undefined"));
  CHECK(bench.answer(exchange, edit_answer("oops;", "int mended;")).is_gain());
}

TEST_CASE("a user's prompt files replace the built-in ones") {
  RewriteBench bench;
  const fs::path folder = bench.folder.path() / "prompts";
  CHECK_THROWS_WITH(PromptFiles(folder), ContainsSubstring("cannot read the folder of prompts"));
  fs::create_directory(folder);
  const PromptFiles written(folder);
  CHECK(written.fill("advice.md") + "\n" == read_file(folder / "advice.md"));
  // What was written there passes the checks that a user's files get.
  CHECK(PromptFiles(folder).fill("request.md") == PromptFiles().fill("request.md"));

  bench.folder.write("prompts/request.md",
                     "int a[1][1] = {{0}};\r\n{{#edit}}\r\nEdit {{parent}}\r\n{{/edit}}\r\nEnd");
  CHECK(PromptFiles(folder).fill("request.md", {{"edit", "yes"}, {"parent", "{{edit}}"}}) ==
        "int a[1][1] = {{0}};\nEdit {{edit}}\nEnd");
  CHECK(PromptFiles(folder).fill("request.md", {{"parent", "k"}}) == "int a[1][1] = {{0}};\nEnd");

  const auto refusal = [&](const std::string& name, const std::string& text, const std::string& expected) {
    bench.folder.write("prompts/" + name, text);
    CHECK_THROWS_WITH(PromptFiles(folder), ContainsSubstring(expected));
    fs::remove(folder / name);
  };
  refusal("request.md", "\n{{parnet}}", "request.md:2: unknown field \"parnet\"; did you mean \"parent\"?");
  refusal("request.md", "{{#edit}}", "never closed");
  refusal("request.md", "{{/edit}}", "closes no section");
  refusal("sytem.md", "", "did you mean \"system.md\"?");
}

TEST_CASE("the advice is revised, and the version that yields more is used more") {
  RewriteBench bench;
  for (std::size_t turn = 0; turn < 8; ++turn) bench.answer(bench.ask(), distinct_answer(turn), 120);
  CHECK(bench.dialogue->next_question(3).purpose != "advice");
  const Exchange revision = bench.ask();
  REQUIRE(revision.question.purpose == "advice");
  CHECK_THAT(revision.question.prompt.messages[0].text, ContainsSubstring("Kernel 8 (from"));
  SECTION("a heading must stay") {
    CHECK_THAT(bench.answer(revision, edit_answer("## Pitfalls", "")).reason, ContainsSubstring("headings"));
    CHECK_THAT(bench.ask().question.prompt.messages[0].text, ContainsSubstring("## Pitfalls"));
  }
  SECTION("good advice spreads, and bad advice dies out") {
    const bool helps = GENERATE(true, false);
    bench.answer(revision, edit_answer("## Pitfalls", "## Pitfalls\n- Beware of the leopard."));
    double time_us = 100;
    int late_uses = 0;
    for (std::size_t turn = 0; turn < 60; ++turn) {
      const Exchange exchange = bench.ask(bench.dialogue->next_question(1));
      const bool is_revised = exchange.question.prompt.messages[0].text.find("leopard") != std::string::npos;
      bench.answer(exchange, distinct_answer(100 + turn), is_revised == helps ? time_us *= 0.9 : 200);
      if (turn >= 30 && is_revised) ++late_uses;
    }
    CHECK((helps ? late_uses : 30 - late_uses) > 20);
  }
}

TEST_CASE("the history stays short, and keeps old gains") {
  RewriteBench bench;
  bench.answer(ask_about(bench, "start"), "Idea: the first gain\n```\n" + kernel_with("int gain;") + "```",
               10);
  for (std::size_t turn = 0; turn < 200; ++turn)
    bench.answer(ask_about(bench, "start"), distinct_answer(turn), 200);
  const std::string history = recount_history(bench.dialogue->lineage());
  CHECK(history.size() < 7000);
  CHECK_THAT(history, ContainsSubstring("the first gain") && ContainsSubstring("Kernel 201 "));
}

}  // namespace kf::test
