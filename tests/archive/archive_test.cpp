#include "archive/archive.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>

#include "support/temp_folder.hpp"

namespace kf {
namespace {

using Catch::Matchers::ContainsSubstring;

SearchRecord search_on(const std::string& driver, std::int64_t size = 8) {
  const std::string check_key = "check" + std::to_string(size);
  return {check_key,
          check_key + driver,
          "it's\"); DROP TABLE checks; --",
          "k.cu",
          "hash",
          R"(["B"])",
          {{"N", size}},
          "card"};
}

StoredTrial timed(int knob, double time_us) {
  return {.knobs = fmt::format("{{\"B\":{}}}", knob), .time_us = time_us};
}

struct ArchiveFile {
  test::TempFolder folder;
  fs::path path = folder.path() / "archive.db";
  Warnings warnings;

  Archive open(std::int64_t budget = Archive::default_binary_budget) { return {path, warnings, budget}; }
};

TEST_CASE_METHOD(ArchiveFile,
                 "trials outlive the connection, in order, and a later verdict replaces an earlier") {
  {
    Archive archive = open();
    archive.store_search(search_on("a"), "source");
    archive.store_trial(search_on("a"), timed(2, 5));
    archive.store_trial(search_on("a"), timed(1, 7));
    archive.store_trial(search_on("a"), {.knobs = R"({"B":2})", .verdict = Verdict::wrong, .reason = "y[0]"});
  }
  const std::vector<StoredTrial> trials = open().trials(search_on("a"));
  REQUIRE(trials.size() == 2);
  CHECK(trials[0].verdict == Verdict::wrong);
  CHECK(trials[1].time_us == 7);
  CHECK(warnings.all().empty());
}

TEST_CASE_METHOD(ArchiveFile, "another driver shares verdicts but not times, and another shape is a prior") {
  Archive archive = open();
  archive.store_search(search_on("a"), "source");
  archive.store_trial(search_on("a"), timed(1, 7));
  CHECK_FALSE(archive.trials(search_on("b")).at(0).time_us);
  CHECK(archive.trials(search_on("a", 16)).empty());
  CHECK(archive.priors(search_on("a")).empty());
  const Prior prior = archive.priors(search_on("a", 16)).at(0);
  CHECK(prior.sizes == Sizes{{"N", 8}});
  CHECK(prior.samples.at(0).time_us == 7);
}

TEST_CASE_METHOD(ArchiveFile, "connections that start together on no file all succeed") {
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int writer = 0; writer < 6; ++writer)
    threads.emplace_back([&, writer] { open().store_trial(search_on("a"), timed(writer, 1)); });
  threads.clear();
  CHECK(open().trials(search_on("a")).size() == 6);
  CHECK(warnings.all().empty());
}

TEST_CASE_METHOD(ArchiveFile, "the oldest binaries give way to the budget") {
  for (const char* key : {"old", "middle", "new"}) open().store_build(key, {"{}", std::string(1000, '\0')});
  Archive archive = open(2000);
  CHECK_FALSE(archive.find_build("old"));
  CHECK(archive.find_build("new").value().binary == std::string(1000, '\0'));
}

TEST_CASE_METHOD(ArchiveFile, "a corrupt file is set aside, never overwritten") {
  const std::string garbage(5000, 'x');
  write_file(path, garbage);
  open().store_trial(search_on("a"), timed(1, 7));
  CHECK(read_file(path.string() + ".corrupt-1") == garbage);
  CHECK_THAT(warnings.all().at(0), ContainsSubstring("set aside"));
  CHECK(open().trials(search_on("a")).size() == 1);
}

TEST_CASE_METHOD(ArchiveFile, "a place that cannot be written is a warning") {
  path = folder.write("file", "") / "archive.db";
  Archive archive = open();
  archive.store_trial(search_on("a"), timed(1, 7));
  CHECK(archive.trials(search_on("a")).empty());
  CHECK_THAT(warnings.all().at(0), ContainsSubstring("cannot open the archive"));
}

TEST_CASE_METHOD(ArchiveFile, "an archive of format 1 opens whole") {
  {
    Archive archive = open();
    archive.store_search(search_on("a"), "source");
    archive.store_trial(search_on("a"), timed(1, 7));
  }
  Database(path).run_script(
      "DROP INDEX searches_by_task; DROP TABLE profiles; DROP TABLE rewrites; DROP TABLE exchanges; "
      "DROP TABLE winners; DROP TABLE missed_sizes; PRAGMA user_version = 1");
  Archive archive = open();
  CHECK(archive.trials(search_on("a")).at(0).time_us == 7);
  CHECK(
      archive.write([](Database& database) { database.run("INSERT INTO missed_sizes VALUES ('a', 'b')"); }));
  CHECK(warnings.all().empty());
}

TEST_CASE_METHOD(ArchiveFile, "another program's database and a later format are refused") {
  open();
  Database(path).run("PRAGMA user_version = 99");
  CHECK_THROWS_WITH(open(), ContainsSubstring("format 99"));
  path = folder.path() / "other.db";
  Database(path).run("CREATE TABLE orders (id)");
  CHECK_THROWS_WITH(open(), ContainsSubstring("not a kf archive"));
}

}  // namespace
}  // namespace kf
