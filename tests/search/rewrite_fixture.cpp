#include "search/rewrite_fixture.hpp"

#include <fmt/format.h>

namespace kf::test {

std::string kernel_with(const std::string& body) {
  return "//kf launch scale_all(x, y, scale, N) grid(cdiv(N, 64)) block(64)\n"
         "__global__ void scale_all(const float* x, float* y, float scale, int n) {\n"
         "  const int i = blockIdx.x * 64 + threadIdx.x;\n"
         "  if (i < n) y[i] = scale * x[i];\n" +
         body + "\n}\n";
}

std::string whole_answer(const std::string& source) {
  return "Idea: try this\n```cuda\n" + source + "```\n";
}

std::string edit_answer(const std::string& search, const std::string& replacement) {
  return "<<<<<<< SEARCH\n" + search + "\n=======\n" + replacement + "\n>>>>>>> REPLACE\n";
}

std::string parent_part(const Question& question) {
  const std::string& text = question.prompt.messages.front().text;
  return text.substr(std::min(text.find("# The kernel to work on"), text.size()));
}

RewriteBench::RewriteBench(const std::string& start_source, const std::string& task_keys) {
  folder.write("start.cu", start_source);
  folder.write("own.cuh", "// The starting kernel may include this.\n");
  folder.write("library/tools.cuh", "inline __device__ int tool() { return 1; }\n");
  folder.write("library/.env", "KEY=secret\n");
  folder.write("private.h", "secret\n");
  task = load_task(folder.write(
      "task.json",
      R"({"kernel": "start.cu", "shapes": [{"N": 4096}], "include": ["library"],)" + task_keys + R"("args": [
      {"name": "x", "type": "f32", "shape": ["N"]}, {"name": "y", "type": "f32", "shape": ["N"], "access": "out"},
      {"name": "scale", "type": "f32", "value": 2}]})"));
  start = Candidate::parse(task.kernel.value(), task);
  begin();
}

void RewriteBench::begin(const std::string& strategy, std::uint64_t seed) {
  exchanges.clear();
  dialogue.emplace(RewriteSetting{{task, start, true, true},
                                  task.shapes[0],
                                  {.name = "Test GPU", .arch = 90},
                                  prompts,
                                  nullptr,
                                  code_search,
                                  12},
                   find_rewrite_strategy(strategy), seed);
  Rewrite* first = dialogue->add_seed("start", start->source().text);
  first->standing = Standing::correct;
  first->time_us = 100;
}

Exchange RewriteBench::ask(const Question& question) {
  exchanges.push_back({question, std::ssize(exchanges) + 1});
  dialogue->enter(exchanges.back());
  return exchanges.back();
}

Rewrite& RewriteBench::answer(Exchange exchange, const std::string& text, std::optional<double> time_us) {
  exchange.reply = {.text = text};
  Rewrite& rewrite = dialogue->enter(exchange);
  reading = dialogue->read(rewrite, exchange);
  if (reading.kernel) {
    rewrite.standing = time_us ? Standing::correct : Standing::failed;
    rewrite.verdict = Verdict::compile_error;
    rewrite.reason = time_us ? "" : "error: identifier \"oops\" is undefined";
    rewrite.time_us = time_us.value_or(0);
  }
  return rewrite;
}

}  // namespace kf::test
