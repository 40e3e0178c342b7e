#pragma once

#include <memory>
#include <vector>

#include "base/lru_cache.hpp"
#include "worker/fixture.hpp"
#include "worker/profiling.hpp"

namespace kf {

/// Carries out run jobs on one device, keeping recent cases there for the next candidate.
class Runner {
 public:
  explicit Runner(std::unique_ptr<Bench> bench);

  /// Failures come back in the reply. Exported inputs are written to `outbox` and listed in `files`.
  RunReply run(const RunJob& job, const fs::path& outbox, std::vector<std::string>& files);
  /// After a device fault, the process must end.
  bool is_spoiled() const { return is_spoiled_; }

 private:
  void check(const RunJob& job, RunReply& reply);
  void run_checked(const RunJob& job, Fixture& fixture, Executable& candidate, int run);
  std::shared_ptr<Fixture> fixture_for(const RunJob& job, RunReply& reply);

  std::unique_ptr<Bench> bench_;
  std::int64_t cache_bytes_;
  LruCache<Fixture> fixtures_;
  ProfilerRack profilers_{*bench_};
  bool is_spoiled_ = false;
};

}  // namespace kf
