#include <future>
#include <latch>
#include <set>

#include "base/error.hpp"
#include "llm/rig.hpp"

namespace kf::test {
namespace {

const LlmReply good_reply{.text = fenced_answer};

TEST_CASE("a later run recalls each answer with its own context, and asks only what was left open") {
  const TempFolder folder;
  const fs::path archive = folder.path() / "a.db";
  {
    ModelRun first(archive, {.calls = 3}, {model_that_gives(good_reply)});
    first.ask(question("parent took 10 us", "parent A"));
    first.models.open(question("parent took 9 us", "parent B"));
  }
  std::vector<std::string> asked;
  const auto model =
      std::make_shared<FakeModel>("fake", [&](const LlmRequest& request, const auto& /*stop*/) {
        asked.push_back(request.prompt.messages.at(0).text);
        return good_reply;
      });
  ModelRun second(archive, {.calls = 3}, {model});
  const std::vector<Exchange> recalled = second.models.recall(talk);
  REQUIRE(recalled.size() == 2);
  CHECK(recalled[0].is_recalled);
  CHECK(recalled[0].reply.text == fenced_answer);
  CHECK(recalled[0].question.context == "parent A");
  CHECK(recalled[1].reply.outcome == LlmOutcome::waiting);
  for (const Exchange& exchange : recalled)
    CHECK(second.models.complete(exchange, {}).reply.text == fenced_answer);
  CHECK(asked == std::vector<std::string>{"parent took 9 us"});
  CHECK(second.ask().number == 3);
  CHECK_FALSE(second.models.open(question()));
  CHECK(second.models.spent_fraction() == 1);
  CHECK(second.models.recall("other-0123abcd").empty());
}

TEST_CASE("another model's answers are used, but not charged") {
  const TempFolder folder;
  ModelRun(folder.path() / "a.db", {}, {model_that_gives(good_reply, "old")}).ask();
  ModelRun run(folder.path() / "a.db", {.calls = 1}, {model_that_gives(good_reply, "new")});
  CHECK(run.models.recall(talk).size() == 1);
  CHECK(run.models.calls_left() == 1);
}

TEST_CASE("two runs on one archive never share a number") {
  const TempFolder folder;
  ModelRun one(folder.path() / "a.db", {}, {model_that_gives(good_reply)});
  ModelRun other(folder.path() / "a.db", {}, {model_that_gives(good_reply)});
  CHECK(std::set{one.ask().number, other.ask().number, one.ask().number}.size() == 3);
  CHECK(one.models.recall(talk).size() == 3);
}

TEST_CASE("calls overlap, and together stay within the budget") {
  const TempFolder folder;
  std::latch all_open(4);
  const auto model = std::make_shared<FakeModel>("fake", [&](const auto& /*request*/, const auto& /*stop*/) {
    all_open.arrive_and_wait();
    return good_reply;
  });
  ModelRun run(folder.path() / "a.db", {.calls = 4}, {model});
  std::vector<std::future<Exchange>> calls;
  while (const std::optional<Exchange> exchange = run.models.open(question()))
    calls.push_back(
        std::async(std::launch::async, [&run, exchange] { return run.models.complete(*exchange, {}); }));
  REQUIRE(calls.size() == 4);
  for (auto& call : calls) CHECK(call.get().reply.outcome == LlmOutcome::answered);
}

TEST_CASE("a model that uses all it is allowed never overdraws tokens or money") {
  const TempFolder folder;
  const LlmOptions options =
      GENERATE(LlmOptions{.price = "1/10", .tokens = 60000}, LlmOptions{.price = "1/10", .cost_usd = 0.6});
  const auto greedy =
      std::make_shared<FakeModel>("greedy", [](const LlmRequest& request, const auto& /*stop*/) {
        return LlmReply{.text = "x",
                        .usage = {.input_tokens = 10, .output_tokens = request.max_output_tokens.value()}};
      });
  ModelRun run(folder.path() / "a.db", options, {greedy});
  for (std::vector<Exchange> open;; open.clear()) {
    while (const std::optional<Exchange> exchange = run.models.open(question())) open.push_back(*exchange);
    if (open.empty()) break;
    for (const Exchange& exchange : open) run.models.complete(exchange, {});
  }
  const Json summary = run.models.summary();
  CHECK(summary["calls"] == 4);
  CHECK(summary["input_tokens"].get<int>() + summary["output_tokens"].get<int>() <= 60100);
  CHECK(run.models.spent_fraction() > 0.99);
  CHECK(summary["cost_usd"].get<double>() <= 0.6);
}

TEST_CASE("the bandit tries every model, favours the one that pays, and notices a change") {
  const TempFolder folder;
  ModelRun run(folder.path() / "a.db", {},
               {model_that_gives(good_reply, "a"), model_that_gives(good_reply, "b"),
                model_that_gives(good_reply, "c")});
  const auto share_of = [&](const std::string& best) {
    std::map<std::string, int> counts;
    for (int call = 0; call < 60; ++call) {
      const Exchange exchange = run.ask();
      run.models.reward(exchange, exchange.model == best ? 0.6 : 0.1);
      ++counts[exchange.model];
    }
    CHECK(counts.size() == 3);
    return counts[best];
  };
  CHECK(share_of("b") > 45);
  CHECK(share_of("c") > 30);
}

TEST_CASE("a model that fails or says nothing gives way to the others") {
  const TempFolder folder;
  const auto thrower = std::make_shared<FakeModel>(
      "thrower", [](const auto&, const auto&) -> LlmReply { fail_missing("gone"); });
  ModelRun run(folder.path() / "a.db", {},
               {thrower, model_that_gives({.text = " "}, "mute"), model_that_gives(good_reply)});
  for (int call = 0; call < 40; ++call) run.ask();
  const Json models = run.models.summary()["by_model"];
  CHECK(models["thrower"]["failed"] == 3);
  CHECK(models["mute"]["unusable"] == 10);
  CHECK(models["fake"]["calls"] == 27);
  CHECK_THAT(dump(models["thrower"]["given_up"]), ContainsSubstring("gone"));
}

TEST_CASE("a replay gives what was recorded, asks nobody, and ignores the run's own archive") {
  const TempFolder folder;
  {
    ModelRun recorded(folder.path() / "a.db", {}, {model_that_gives(good_reply)});
    recorded.ask(question("one", "parent A"));
    recorded.models.open(question("never answered"));
    ModelRun cut(folder.path() / "a.db", {},
                 {model_that_gives({LlmOutcome::unusable, "```c\nker", "truncated"})});
    cut.ask();
    recorded.models.recall(talk);
    recorded.models.write_exchanges(folder.path() / "out/exchanges");
  }
  ModelRun(folder.path() / "b.db", {}, {model_that_gives({.text = "another run's"})}).ask();
  const std::string source = GENERATE("a.db", "out", "out/exchanges");
  ModelRun run(folder.path() / "b.db", {.models = {"replay:" + (folder.path() / source).string()}});
  const std::vector<Exchange> replayed = run.models.recall(GENERATE(talk, std::string("twice-ffffffff")));
  REQUIRE(replayed.size() == 2);
  CHECK(replayed[0].reply.text == fenced_answer);
  CHECK(replayed[0].question.context == "parent A");
  CHECK(replayed[1].reply.outcome == LlmOutcome::unusable);
  CHECK_FALSE(run.models.open(question()));
  CHECK(run.models.recall("other-0123abcd").empty());
  CHECK_THAT(run.all_warnings(), ContainsSubstring("only for " + talk));
}

TEST_CASE("a bad model option is refused with its cause") {
  const ScopedVariable no_key("OPENAI_API_KEY", nullptr);
  const ScopedVariable no_url("OPENAI_BASE_URL", nullptr);
  const ScopedVariable broken_key("KF_TEST_KEY", "one\r\nHost: two");
  const std::string local = "openai:m,url=http://127.0.0.1:1";
  const std::vector<std::pair<LlmOptions, std::string>> cases{
      {{.models = {"gpt-5"}}, "expected openai:NAME"},
      {{.models = {"opnai:m"}}, "did you mean \"openai\""},
      {{.models = {"folder:"}}, "expected openai:NAME"},
      {{.models = {"openai:m"}}, "needs a key in OPENAI_API_KEY"},
      {{.models = {"openai:m"}, .url = "localhost:8080"}, "must look like"},
      {{.models = {"openai:m"}, .url = "http://"}, "must look like"},
      {{.models = {local + ",temprature=1"}}, "did you mean \"temperature\""},
      {{.models = {local + ",temperature=nan"}}, "from 0 to 2"},
      {{.models = {local + ",key-env=sk-abc"}}, "not the key itself"},
      {{.models = {local + ",key-env=KF_TEST_KEY"}}, "line break"},
      {{.models = {local}, .price = "3"}, "INPUT/OUTPUT"},
      {{.models = {local}, .cost_usd = 1}, "--model-price"},
      {{.models = {"command:no-such-program-anywhere"}}, "no such program"},
      {{.models = {"command:sh -c 'open"}}, "never closed"},
      {{.models = {"folder:a", "folder:b"}}, "one folder"},
      {{.models = {"folder:/dev/null"}}, "not a folder"},
      {{.models = {"replay:/no/such/place"}}, "to replay"},
      {{.url = "http://127.0.0.1:1"}, "needs --model"}};
  for (const auto& [options, words] : cases)
    CHECK_THROWS_WITH(check_model_options(options), ContainsSubstring(words));
}

TEST_CASE("a conversation's name is safe for a file") {
  CHECK(conversation_name("../soft max M=64", "x") == "soft-max-M64-2d711642");
  CHECK(conversation_name("名前", "x") == "task-2d711642");
  CHECK(conversation_name(std::string(999, 'a'), "x").size() < 100);
}

}  // namespace
}  // namespace kf::test
