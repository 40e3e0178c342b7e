#include <future>

#include "base/clock.hpp"
#include "base/lines.hpp"
#include "kf/error.hpp"
#include "llm/http/response_reader.hpp"
#include "llm/rig.hpp"
#include "llm/scripted_server.hpp"

namespace kf::test {
namespace {

const std::string test_key = "sk-test-0123456789abcdef";

struct Provider {
  std::string kind;
  const ChatProtocol& (*protocol)();
  std::string (*stream_with)(const std::vector<std::string>&, const std::string&);
  std::string finished, truncated, refused;

  std::string stream() const { return stream_with({"```c\n", "kernel\n", "```\n"}, finished); }
  ScriptedServer::Response answer() const { return http_response(200, stream()); }
};

const Provider openai{"openai", openai_protocol, openai_stream, "stop", "length", "content_filter"};
const Provider anthropic{"anthropic", anthropic_protocol, anthropic_stream,
                         "end_turn",  "max_tokens",       "refusal"};

/// A model that can reach only the scripted server, with made-up keys in place of any real ones.
struct HttpRun {
  HttpRun(const Provider& provider, std::vector<ScriptedServer::Response> responses,
          const std::string& settings = "", LlmOptions options = {})
      : server(std::move(responses)), run(folder.path() / "a.db", [&] {
          options.models = {provider.kind + ":small" + settings};
          options.url = server.url() + options.url;
          return options;
        }()) {}

  ScopedVariable openai_key{"OPENAI_API_KEY", test_key.c_str()};
  ScopedVariable anthropic_key{"ANTHROPIC_API_KEY", test_key.c_str()};
  TempFolder folder;
  ScriptedServer server;
  ModelRun run;
};

TEST_CASE("the OpenAI request holds the key, the prompt and only the settings given") {
  HttpRun plain(openai, {openai.answer()});
  plain.run.ask();
  const ScriptedServer::Request request = plain.server.requests().at(0);
  CHECK(request.head.starts_with("POST /v1/chat/completions "));
  CHECK_THAT(request.head, ContainsSubstring("Authorization: Bearer " + test_key + "\r\n"));
  CHECK(request.body ==
        Json::parse(R"({"model": "small", "messages": [{"role": "system", "content": "You write kernels."},
    {"role": "user", "content": "Make it faster."}], "stream": true, "stream_options": {"include_usage": true}})"));

  HttpRun set(openai, {openai.answer()}, ",temperature=0.5,max-tokens=99,effort=high",
              {.url = "/api/?version=2"});
  set.run.ask();
  const ScriptedServer::Request other = set.server.requests().at(0);
  CHECK(other.head.starts_with("POST /api/chat/completions?version=2 "));
  CHECK(other.body["temperature"] == 0.5);
  CHECK(other.body["max_tokens"] == 99);
  CHECK(other.body["reasoning_effort"] == "high");
}

TEST_CASE("the Anthropic request marks the stable text for caching") {
  const std::string path = GENERATE("", "/", "/v1", "/v1/messages");
  HttpRun http(anthropic, {anthropic.answer()}, "", {.url = path});
  http.run.ask();
  const ScriptedServer::Request request = http.server.requests().at(0);
  CHECK(request.head.starts_with("POST /v1/messages "));
  CHECK_THAT(request.head, ContainsSubstring("x-api-key: " + test_key) &&
                               ContainsSubstring("anthropic-version: 2023-06-01"));
  CHECK(request.body == Json::parse(R"({"model": "small", "max_tokens": 16384, "stream": true,
    "system": [{"type": "text", "text": "You write kernels.", "cache_control": {"type": "ephemeral"}}],
    "messages": [{"role": "user", "content": "Make it faster."}]})"));
}

TEST_CASE("a streamed answer arrives without its reasoning, and is priced by its usage") {
  const Provider provider = GENERATE(openai, anthropic);
  HttpRun http(provider, {provider.answer()}, ",price=10/100");
  const LlmReply reply = http.run.ask().reply;
  CHECK(reply.outcome == LlmOutcome::answered);
  CHECK(reply.text == fenced_answer);
  CHECK(reply.usage.input_tokens == 100);
  CHECK(reply.usage.cache_read_tokens == 60);
  CHECK(reply.usage.output_tokens == 20);
  const double input = provider.kind == "openai" ? 100 * 10 : (30 * 10) + (60 * 1) + (10 * 12.5);
  CHECK(reply.usage.cost_usd == (input + (20 * 100)) / 1e6);
}

TEST_CASE("a stream reads the same however it is cut, and whatever ends its lines") {
  const Provider provider = GENERATE(openai, anthropic);
  const std::string line_end = GENERATE("\n", "\r\n", "\r");
  std::string stream = "\xEF\xBB\xBF";
  for (const char letter : provider.stream_with({"µ", "s\n"}, provider.finished))
    stream += letter == '\n' ? line_end : std::string(1, letter);
  for (const std::size_t step : {1, 2, 7, 10000}) {
    ResponseReader reader(provider.protocol());
    for (std::size_t at = 0; at < stream.size(); at += step)
      reader.feed(std::string_view(stream).substr(at, step));
    const LlmReply reply = reader.finish();
    CHECK(reply.text == "µs\n");
    CHECK(reply.usage.output_tokens == 20);
  }
}

TEST_CASE("no prefix of a stream passes for a different answer") {
  const Provider provider = GENERATE(openai, anthropic);
  const std::string stream = provider.stream();
  for (std::size_t length = 0; length < stream.size(); length += 5) {
    ResponseReader reader(provider.protocol());
    reader.feed(stream.substr(0, length));
    const LlmReply reply = reader.finish();
    CHECK((reply.outcome == LlmOutcome::failed ? !reply.reason.empty() : reply.text == fenced_answer));
  }
}

TEST_CASE("a server that does not stream is understood") {
  HttpRun first(openai, {http_response(200, R"({"choices": [{"message": {"content": "<think>a</think>b"},
    "finish_reason": "stop"}], "usage": {"prompt_tokens": 7, "completion_tokens": 3, "cost": 0.25}})")});
  const LlmReply reply = first.run.ask().reply;
  CHECK(reply.text == "b");
  CHECK(reply.usage.cost_usd == 0.25);
  HttpRun second(anthropic, {http_response(200, R"({"type": "message", "stop_reason": "end_turn", "content":
    [{"type": "thinking", "thinking": "a"}, {"type": "text", "text": "b"}, {"type": "text", "text": "c"}]})")});
  CHECK(second.run.ask().reply.text == "bc");
}

TEST_CASE("a truncated, refused or empty answer is unusable, and is not asked for again") {
  const Provider provider = GENERATE(openai, anthropic);
  for (const auto& [stream, words] :
       {std::pair{provider.stream_with({"```c\nker"}, provider.truncated), "truncated"},
        {provider.stream_with({}, provider.refused), "refused"},
        {provider.stream_with({" \n"}, provider.finished), "empty"},
        {provider.stream_with({"<think>so"}, provider.finished), "reasoning"}}) {
    HttpRun http(provider, {http_response(200, stream)});
    CHECK(http.run.ask().reply.outcome == LlmOutcome::unusable);
    CHECK_THAT(http.run.all_warnings(), ContainsSubstring(words));
    CHECK(http.server.requests().size() == 1);
    CHECK(http.run.models.summary()["calls"] == 1);
  }
}

TEST_CASE("each broken response fails with its own reason") {
  const Provider provider = GENERATE(openai, anthropic);
  const std::string start = provider.stream_with({"half"}, "");
  const std::vector<std::pair<ScriptedServer::Response, std::string>> faults{
      {http_response(200, start), "ended before the answer"},
      {http_response(200, start, "Content-Length: 99999\r\n"), "broke off"},
      {http_response(200, start + "data: {\"cho\n\n" + provider.stream()), "malformed"},
      {http_response(200, "data: " + std::string(5000, '[') + "\n\n"), "malformed"},
      {http_response(200, start + "data: {\"error\":{\"message\":\"Overloaded\"}}\n\n"), "error: Overloaded"},
      {http_response(200, R"({"error": "no such model"})"), "error: no such model"},
      {http_response(200, "<html>Sign in</html>"), "no answer: <html>Sign in"},
      {http_response(200, R"({"choices": [7], "content": 7})"), "no answer"},
      {http_response(200, ""), "empty"},
      {http_response(200, std::string(5 << 20, 'x')), "larger than the limit"},
      {http_response(500, "\xFF\x1B[2Jdown"), "HTTP 500"},
      {http_response(429, R"({"error": {"message": "slow down"}})"), "(throttled): slow down"},
      {{""}, "cannot reach"},
      {{http_response(200, start).bytes, true}, "silent for"}};
  for (const auto& [response, words] : faults) {
    HttpRun http(provider, {response}, ",retries=0", {.timeout_s = response.stalls ? 0.2 : 600});
    const LlmReply reply = http.run.ask().reply;
    CHECK(reply.outcome == LlmOutcome::failed);
    CHECK_THAT(reply.reason, ContainsSubstring(words));
    CHECK(http.run.models.has_live_model());
  }
}

TEST_CASE("throttling, overload and broken streams are retried, and the broken part is not kept") {
  const Provider provider = GENERATE(openai, anthropic);
  HttpRun http(
      provider,
      {http_response(200, provider.stream_with({"half"}, "")), http_response(429, "", "Retry-After: 0.3\r\n"),
       http_response(529, "", "retry-after-ms: 1\r\nRetry-After: 999\r\n"),
       http_response(503, "", "Retry-After: Wed, 21 Oct 2015 07:28:00 GMT\r\n"), provider.answer()});
  const Exchange exchange = http.run.ask();
  CHECK(exchange.reply.text == fenced_answer);
  CHECK(exchange.seconds >= 0.375 + 0.3);
  CHECK(exchange.reply.usage.output_tokens > 20);
  CHECK(http.server.requests().size() == 5);
}

TEST_CASE("what no retry can cure ends the model's part at once") {
  const Provider provider = GENERATE(openai, anthropic);
  for (const auto& [response, words] :
       {std::pair{http_response(401, "no"), "_API_KEY"},
        {http_response(404, "no"), "the model's name"},
        {http_response(429, R"({"error": {"code": "insufficient_quota"}})"), "out of credit"},
        {http_response(429, "", "Retry-After: 3600\r\n"), "3600 s"},
        {http_response(307, "", "Location: /elsewhere\r\n"), "redirect"}}) {
    HttpRun http(provider, {response});
    http.run.ask();
    CHECK(http.server.requests().size() == 1);
    CHECK_FALSE(http.run.models.open(question()));
    CHECK_THAT(http.run.all_warnings(), ContainsSubstring("gave up on") && ContainsSubstring(words));
  }
}

TEST_CASE("a prompt that is too long is not retried, but the model stays") {
  HttpRun http(openai,
               {http_response(400, R"({"error": {"message": "exceeds the context"}})"), openai.answer()});
  CHECK(http.run.ask().reply.reason == "HTTP 400: exceeds the context");
  CHECK(http.run.ask().reply.outcome == LlmOutcome::answered);
}

TEST_CASE("keys that a server refuses are respelled, and stay so") {
  HttpRun http(openai,
               {http_response(400, "use max_completion_tokens"),
                http_response(422, "unknown: stream_options"), openai.answer()},
               ",max-tokens=99,retries=0");
  CHECK(http.run.ask().reply.outcome == LlmOutcome::answered);
  http.run.ask();
  const Json body = http.server.requests().at(3).body;
  CHECK(body["max_completion_tokens"] == 99);
  CHECK_FALSE((body.contains("max_tokens") || body.contains("stream_options")));
}

TEST_CASE("a dead server is named, and given up on after three failures") {
  HttpRun http(GENERATE(openai, anthropic), {}, ",retries=0", {.calls = 1});
  for (int failure = 0; failure < 3; ++failure)
    CHECK_THAT(http.run.ask().reply.reason, ContainsSubstring("cannot reach " + http.server.url()));
  CHECK_FALSE(http.run.models.has_live_model());
  CHECK(http.run.models.calls_left() == 1);
}

TEST_CASE("a call is cancelled in mid-stream and between retries") {
  const auto response =
      GENERATE(ScriptedServer::Response{http_response(200, openai_stream({"half"}, "")).bytes, true},
               http_response(429, "", "Retry-After: 100\r\n"));
  HttpRun http(openai, {response});
  std::stop_source stop;
  auto call = std::async(std::launch::async, [&] {
    return http.run.models.complete(http.run.models.open(question()).value(), stop.get_token());
  });
  while (http.server.requests().empty()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  stop.request_stop();
  CHECK_THROWS_WITH(call.get(), "cancelled");
  CHECK(http.server.requests().size() == 1);
}

TEST_CASE("a key in the address is hidden when the server repeats its value alone") {
  HttpRun http(openai, {http_response(401, "neither in%2Bquery nor in+query")}, "",
               {.url = "/v1?v=2&key=in%2Bquery"});
  CHECK(http.run.ask().reply.reason.ends_with(": neither [hidden] nor [hidden]"));
}

TEST_CASE("a key that comes back, or slips into a prompt, is stored and shown nowhere") {
  const Provider provider = GENERATE(openai, anthropic);
  HttpRun http(
      provider,
      {http_response(200, provider.stream_with({"// sk-test-01234", "56789abcdef"}, provider.finished)),
       http_response(500, std::string(580, '.') + test_key), http_response(404, "bad key " + test_key)},
      ",retries=0", {.url = "/v1?token=" + test_key});
  std::string seen = http.run.ask(question("a note with " + test_key, test_key)).reply.text;
  CHECK(seen == "// [hidden]");
  for (int call = 0; call < 2; ++call) seen += http.run.ask().reply.reason;
  http.run.models.write_exchanges(http.folder.path());
  seen += http.run.all_warnings() + dump(http.run.models.summary()) + dump(http.server.requests().at(0).body);
  for (const auto& entry : fs::directory_iterator(http.folder.path())) seen += read_file(entry);
  CHECK(mentions(seen, "bad key [hidden]"));
  CHECK_FALSE(mentions(seen, "sk-test"));
  CHECK_FALSE(mentions(dump(worker_environment()), "sk-test"));
}

}  // namespace
}  // namespace kf::test
