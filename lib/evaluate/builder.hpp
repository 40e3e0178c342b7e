#pragma once

#include <memory>
#include <stop_token>

#include "base/memo.hpp"
#include "evaluate/lab.hpp"
#include "worker/protocol.hpp"

namespace kf {

struct Build {
  Verdict verdict = Verdict::correct;  ///< Or compile_error, or timeout.
  BuildOutput output;                  ///< Without the binary.
  std::string binary;                  ///< A blob.
  double compile_s = 0;                ///< 0 if it came from the archive.
};

/// Compiles each distinct source once, and never if the archive has it. Safe to share between threads.
class Builder {
 public:
  explicit Builder(const Lab& lab) : lab_(lab) {}

  /// What building `realization` asks of a worker. Callers may change it before they build.
  BuildJob job_for(const Candidate& candidate, const Realization& realization, const std::stop_token& stop);
  /// With `simulator`, that program compiles in the driver's place.
  std::shared_ptr<const Build> build(const BuildJob& job, const std::stop_token& stop,
                                     const Sanitizer& simulator = {});
  /// The variant's build if this run has used it; never compiles.
  std::shared_ptr<const Build> find_build(const Variant& variant, const Instance& instance);
  /// One of kf's own kernels, as a blob. Throws Error(missing) if it does not compile.
  std::string build_own(std::string source, const std::stop_token& stop);

  // These throw Rejection if the variant is invalid at `instance` or does not compile.
  Realization realize(const Variant& variant, const Instance& instance, std::int32_t seed = 0) const;
  Program program(const Variant& variant, const Instance& instance, const std::stop_token& stop,
                  std::int32_t seed = 0, const Sanitizer& simulator = {});

 private:
  Build compile(const BuildJob& job, const std::string& key, const std::stop_token& stop,
                const Sanitizer& simulator);

  const Lab& lab_;
  Memo<Build> builds_;
  Memo<std::string> header_blobs_;
};

}  // namespace kf
