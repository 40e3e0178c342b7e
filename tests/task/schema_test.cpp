#include <set>

#include "fixture.hpp"
#include "task/reading/task_file.hpp"

namespace kf::test {
namespace {

Json published_schema() {
  // A compiler cache may have made __FILE__ relative to the build folder.
  const fs::path build = fs::canonical("/proc/self/exe").parent_path().parent_path();
  return Json::parse(read_file((build / __FILE__).parent_path() / "../../docs/task.schema.json"));
}

}  // namespace

TEST_CASE("the published schema has exactly the parser's keys") {
  const std::string kind = GENERATE("task", "argument", "compare", "tolerance", "reference", "setup");
  const Json schema = published_schema();
  const Json& object = kind == "task" ? schema : schema.at("definitions").at(kind);
  std::set<std::string> published;
  for (const auto& property : object.at("properties").items()) published.insert(property.key());
  CHECK(published == std::set(task_file_keys(kind).begin(), task_file_keys(kind).end()));
  CHECK(object.at("additionalProperties") == false);
}

TEST_CASE("the parser takes every word that the schema offers") {
  const Json schema = published_schema();
  CHECK(schema.at("/definitions/argument/properties/type/examples"_json_pointer) == Json(data_type_names()));
  for (const char* key : {"language", "precision", "compiler"}) {
    for (const Json& word : schema.at("properties").at(key).at("enum")) {
      Json task{{"source", ""}, {"language", "cuda"}};
      task[key] = word;
      CHECK(refusal([&] { parse_task(task.dump(), ".", "t.json"); }) == "no error");
    }
  }
}

}  // namespace kf::test
