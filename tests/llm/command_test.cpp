#include "llm/rig.hpp"

namespace kf::test {
namespace {

LlmReply reply_of_command(const std::string& command, const std::string& prompt = "hello",
                          double timeout_s = 600) {
  const TempFolder folder;
  return ModelRun(folder.path() / "a.db", {.models = {"command:" + command}, .timeout_s = timeout_s})
      .ask(question(prompt))
      .reply;
}

TEST_CASE("a command reads the prompt, and its standard output alone is the answer") {
  const std::string long_prompt(1 << 20, 'p');
  CHECK(reply_of_command("sh -c 'echo noise >&2; cat'", long_prompt).text ==
        "You write kernels.\n\n" + long_prompt + "\n");
  CHECK(reply_of_command("printenv KF_EXCHANGE", long_prompt).text == talk + "-001\n");
}

TEST_CASE("a command's words are split, but never expanded") {
  CHECK(reply_of_command(R"(printf [%s] $HOME ';' "a \"b\"" c\ d '')").text == R"([$HOME][;][a "b"][c d][])");
  const TempFolder folder;
  const fs::path program = folder.write("my model", "#!/bin/sh\necho spaced\n");
  fs::permissions(program, fs::perms::owner_all);
  CHECK(reply_of_command(program.string()).text == "spaced\n");
}

TEST_CASE("a command that fails, hangs, floods or says nothing gets a reason") {
  const ScopedVariable key("ANTHROPIC_API_KEY", "made-up-key");
  CHECK(reply_of_command("sh -c 'echo half; echo bad $ANTHROPIC_API_KEY >&2; exit 7'").reason ==
        "the program ended with status 7: bad [hidden]");
  CHECK_THAT(reply_of_command("sleep 100", "hello", 0.05).reason, ContainsSubstring("did not end within"));
  CHECK_THAT(reply_of_command("head -c 9000000 /dev/zero").reason, ContainsSubstring("wrote more than"));
  CHECK(reply_of_command("true").reason == "the answer is empty");
}

TEST_CASE("a cancelled command gives its budget back") {
  const TempFolder folder;
  ModelRun run(folder.path() / "a.db", {.models = {"command:sleep 100"}, .calls = 1});
  std::stop_source stop;
  stop.request_stop();
  CHECK_THROWS_WITH(run.models.complete(run.models.open(question()).value(), stop.get_token()), "cancelled");
  CHECK(run.models.calls_left() == 1);
}

}  // namespace
}  // namespace kf::test
