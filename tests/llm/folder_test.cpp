#include <fmt/format.h>

#include <fstream>
#include <future>

#include "llm/rig.hpp"

namespace kf::test {
namespace {

LlmOptions folder_options(const fs::path& folder, double wait_s = 0) {
  return {.models = {"folder:" + folder.string()}, .calls = 2, .wait_s = wait_s};
}

/// As if it was written a while ago, so that it is taken at once.
void leave_answer(const fs::path& folder, int number, std::string_view text) {
  const fs::path file = folder / fmt::format("{}-{:03}.answer.md", talk, number);
  write_file(file, text);
  fs::last_write_time(file, fs::last_write_time(file) - std::chrono::minutes(1));
}

std::vector<Exchange> recall_and_complete(ModelRun& run) {
  std::vector<Exchange> exchanges = run.models.recall(talk);
  for (Exchange& exchange : exchanges) exchange = run.models.complete(exchange, {});
  return exchanges;
}

TEST_CASE("a folder waits, and resumes elsewhere with or without its archive") {
  const TempFolder home;
  {
    ModelRun first(home.path() / "a.db", folder_options(home.path() / "talk"));
    CHECK(first.ask(question("one", "parent A")).reply.outcome == LlmOutcome::waiting);
    CHECK(first.ask(question("two", "parent B")).reply.outcome == LlmOutcome::waiting);
    CHECK_FALSE(first.models.open(question()));
    const Json waiting = first.models.summary()["waiting"];
    REQUIRE(waiting.size() == 2);
    CHECK(read_file(waiting[1]["prompt"].get<std::string>()) == "You write kernels.\n\ntwo\n");
    CHECK(waiting[1]["answer"] == (home.path() / "talk" / (talk + "-002.answer.md")).string());
  }
  const fs::path moved = home.path() / "moved";
  fs::rename(home.path() / "talk", moved);
  leave_answer(moved, 2, "\xEF\xBB\xBF```c\r\nkernel\r\n```\r\n");
  ModelRun second(home.path() / GENERATE("a.db", "fresh.db"), folder_options(moved));
  const std::vector<Exchange> exchanges = recall_and_complete(second);
  REQUIRE(exchanges.size() == 2);
  CHECK(exchanges[0].reply.outcome == LlmOutcome::waiting);
  CHECK(exchanges[1].reply.text == fenced_answer);
  CHECK(exchanges[1].question.context == "parent B");
  CHECK_FALSE(second.models.open(question()));
}

TEST_CASE("the archive alone restores an emptied folder's questions and keeps its answers") {
  const TempFolder home;
  const fs::path folder = home.path() / "talk";
  {
    ModelRun first(home.path() / "a.db", folder_options(folder));
    const Exchange exchange = first.models.open(question()).value();
    leave_answer(folder, 1, fenced_answer);
    first.models.complete(exchange, {});
    first.ask();
  }
  fs::remove_all(folder);
  ModelRun second(home.path() / "a.db", folder_options(folder));
  CHECK(second.models.recall(talk).at(0).reply.text == fenced_answer);
  CHECK_FALSE(fs::exists(folder / (talk + "-001.prompt.md")));
  CHECK(fs::exists(folder / (talk + "-002.prompt.md")));
}

TEST_CASE("an answer that is written during the run is taken only when it is whole") {
  const TempFolder home;
  ModelRun run(home.path() / "a.db", folder_options(home.path(), 600));
  const Exchange exchange = run.models.open(question()).value();
  auto call = std::async(std::launch::async, [&] { return run.models.complete(exchange, {}); });
  std::ofstream file(home.path() / (exchange.id() + ".answer.md"));
  file << "```c\nker" << std::flush;
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  file << "nel\n```\n" << std::flush;
  CHECK(call.get().reply.text == fenced_answer);
}

TEST_CASE("a bad answer file gets a reason, and is read again once it is mended") {
  const TempFolder home;
  ModelRun(home.path() / "a.db", folder_options(home.path())).ask();
  const auto [text, words] =
      GENERATE(std::pair<std::string, std::string>("", "empty"),
               std::pair<std::string, std::string>(std::string("abc\0\0", 5), "not text"));
  leave_answer(home.path(), 1, text);
  for (int again = 0; again < 2; ++again) {
    ModelRun run(home.path() / "a.db", folder_options(home.path()));
    const Exchange exchange = recall_and_complete(run).at(0);
    CHECK(exchange.reply.reason.find(words) != std::string::npos);
    CHECK(exchange.is_recalled == (again == 1));
  }
  leave_answer(home.path(), 1, fenced_answer);
  ModelRun run(home.path() / "a.db", folder_options(home.path()));
  CHECK(recall_and_complete(run).at(0).reply.outcome == LlmOutcome::answered);
  CHECK(run.models.calls_left() == 1);
}

TEST_CASE("where a folder and an archive disagree, each answer keeps its own question") {
  const TempFolder home;
  ModelRun(home.path() / "a.db", {}, {model_that_gives({.text = "archived"})})
      .ask(question("one", "parent A"));
  ModelRun(home.path() / "b.db", folder_options(home.path())).ask(question("two", "parent B"));
  leave_answer(home.path(), 1, "filed");
  home.write(talk + "-007.json", "{\"format\": 1");
  for (int again = 0; again < 2; ++again) {
    ModelRun run(home.path() / "a.db", folder_options(home.path()));
    std::map<std::string, std::string> answers;
    for (const Exchange& exchange : recall_and_complete(run))
      answers[exchange.question.context] += exchange.reply.text;
    CHECK(answers == std::map<std::string, std::string>{{"parent A", "archived"}, {"parent B", "filed"}});
    CHECK_THAT(run.all_warnings(), ContainsSubstring("-007.json"));
  }
}

}  // namespace
}  // namespace kf::test
