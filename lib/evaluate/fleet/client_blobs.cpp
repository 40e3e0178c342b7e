#include "evaluate/fleet/client_blobs.hpp"

#include <functional>

namespace kf::fleet {

ClientBlobs::Upload& ClientBlobs::upload_of(const std::string& hash) {
  const std::scoped_lock lock(mutex_);
  return uploads_[hash];
}

std::vector<BlobName> ClientBlobs::named_in(std::string_view request) const {
  std::vector<BlobName> blobs;
  for (const std::string& hash : hashes_in(request)) {
    if (const std::optional<std::int64_t> bytes = local_.size_of(hash)) blobs.push_back({hash, *bytes});
  }
  return blobs;
}

void ClientBlobs::share(const BlobName& blob, std::optional<Clock::time_point> missed_at,
                        const std::stop_token& stop) {
  Upload& upload = upload_of(blob.hash);
  const std::scoped_lock lock(upload.mutex);
  if (upload.time && (!missed_at || *upload.time > *missed_at)) return;
  if (missed_at || !can_skip_upload(connection_, blob))
    upload_blob(connection_, blob.hash, [&](const ByteSink& sink) { local_.get(blob.hash, sink); }, stop);
  upload.time = Clock::now();
}

void ClientBlobs::collect(const BlobName& blob, const std::stop_token& stop) {
  local_.put([&](const ByteSink& sink) { download_blob(connection_, blob, sink, stop); });
  Upload& upload = upload_of(blob.hash);
  const std::scoped_lock lock(upload.mutex);
  upload.time = Clock::now();
}

}  // namespace kf::fleet
