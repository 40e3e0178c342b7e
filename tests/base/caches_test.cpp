#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <thread>

#include "base/hash.hpp"
#include "base/lru_cache.hpp"
#include "base/memo.hpp"

namespace kf {
namespace {

TEST_CASE("hashes are SHA-256, and keys keep their parts apart") {
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(hash_parts({"ab", "c"}) != hash_parts({"a", "bc"}));
}

TEST_CASE("the cache drops what was used longest ago") {
  LruCache<int> cache(2);
  int made = 0;
  const auto get = [&](const char* key) {
    return *cache.get(key, 1, [&] { return std::make_shared<int>(++made); });
  };
  CHECK(std::vector{get("a"), get("b"), get("a"), get("c"), get("a"), get("b")} ==
        std::vector{1, 2, 1, 3, 1, 4});
}

TEST_CASE("a memo computes once for many threads, and again after a failure") {
  Memo<int> memo;
  CHECK_THROWS(memo.get("key", {}, []() -> int { throw std::runtime_error("first try"); }));
  std::atomic<int> computed = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads)
    thread = std::jthread([&] { memo.get("key", {}, [&] { return ++computed; }); });
  threads.clear();
  CHECK(computed == 1);
}

}  // namespace
}  // namespace kf
