#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/clock.hpp"
#include "evaluate/fleet/blobs.hpp"
#include "evaluate/pool/run_folder.hpp"

namespace kf::fleet {

/// A client keeps every blob of its run, so the server may forget any of them. Safe to share between threads.
class ClientBlobs {
 public:
  explicit ClientBlobs(const Connection& connection) : connection_(connection) {}

  const BlobFolder& local() const { return local_; }
  /// Those that a request names.
  std::vector<BlobName> named_in(std::string_view request) const;
  /// Uploads it once in the run; with `missed_at`, once more unless that has been done since.
  void share(const BlobName& blob, std::optional<Clock::time_point> missed_at, const std::stop_token& stop);
  /// Downloads what a worker has made. Throws MissingBlob.
  void collect(const BlobName& blob, const std::stop_token& stop);

 private:
  struct Upload {
    std::mutex mutex;
    std::optional<Clock::time_point> time;
  };
  Upload& upload_of(const std::string& hash);

  const Connection& connection_;
  RunFolder folder_;
  BlobFolder local_{folder_.path() / "blobs"};
  std::mutex mutex_;
  std::map<std::string, Upload> uploads_;
};

}  // namespace kf::fleet
