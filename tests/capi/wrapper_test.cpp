// kf.hpp. Arguments: scale.json, and the context's config.
#include <kf/kf.hpp>
#include <stdexcept>
#include <string>
#include <utility>

#include "check.h"

namespace {

template <typename Exception, typename Function>
std::string message_of(const Function& function) {
  try {
    function();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

void test_errors(const kf::Context& context, const kf::Task& task) {
  CHECK_HAS(message_of<kf::Error>([&] { context.load_task("absent.json"); }).c_str(), "absent.json");
  CHECK_HAS(message_of<kf::Error>([&] { context.optimize(task, "{"); }).c_str(), "not JSON");
  kf::Kernel kernel = context.kernel(task);
  CHECK_HAS(message_of<kf::Error>([&] { kernel.prepare({1, 2}); }).c_str(), "size");
}

void test_exceptions_reach_the_caller(const kf::Context& context, const kf::Task& task) {
  kf::Callbacks callbacks;
  callbacks.progress = [](std::string_view) -> bool { throw std::range_error("from progress"); };
  CHECK_HAS(message_of<std::range_error>([&] { context.optimize(task, "", callbacks); }).c_str(),
            "from progress");
  callbacks = {nullptr, [](const kf_reference_call&) { throw std::range_error("from reference"); }};
  CHECK_HAS(message_of<std::range_error>([&] { context.optimize(task, "", callbacks); }).c_str(),
            "from reference");
}

void test_a_table_that_throws(const kf::Context& context, const kf::Task& task) {
  kf_strategy strategy{sizeof strategy, "thrower"};
  strategy.ask = [](void*, kf_search*, uint32_t*, int32_t*, kf_sink*) -> int32_t {
    throw std::range_error("from ask");
  };
  context.add(strategy);
  CHECK_HAS(message_of<kf::Error>([&] { context.optimize(task, R"({"strategy": "thrower"})"); }).c_str(),
            "failed in ask: from ask");
}

}  // namespace

int main(int argc, char** argv) try {
  CHECK(argc == 3);
  kf::Context first(argv[2]);
  const kf::Context context = std::move(first);
  const kf::Task task = context.load_task(argv[1]);
  test_errors(context, task);
  test_a_table_that_throws(context, task);
  test_exceptions_reach_the_caller(context, task);
  CHECK_HAS(context.space(task).json().c_str(), "\"valid\":5");
  const kf::Result result = context.optimize(task);
  CHECK(result.speedup() > 1 && result.source(1).empty());
  CHECK_HAS(result.source().c_str(), "tune WASTE = 0");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
