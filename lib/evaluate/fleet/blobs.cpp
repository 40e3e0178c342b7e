#include "evaluate/fleet/blobs.hpp"

#include <algorithm>
#include <deque>
#include <future>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/rounding.hpp"
#include "evaluate/fleet/streams.hpp"

namespace kf::fleet {
namespace {

constexpr std::int64_t chunk_bytes = 256 << 10;
/// Enough to fill a gigabit link with a round trip of 30 ms.
constexpr std::size_t chunks_in_flight = 16;

std::string chunk_key(const std::string& hash, std::int64_t index) {
  return fmt::format("{}.{}", hash, index);
}

std::int64_t chunk_count(const BlobName& blob) {
  return divide_up(blob.bytes, chunk_bytes);
}

}  // namespace

BlobName upload_blob(const Connection& connection, const std::string& hash, const ByteSource& source,
                     const std::stop_token& stop) {
  BlobName blob{hash};
  std::deque<std::future<void>> sending;
  const auto wait_until_fewer = [&](std::size_t most) {
    for (; sending.size() >= most; sending.pop_front()) sending.front().get();
    if (stop.stop_requested()) fail_cancelled();
  };
  std::string chunk;
  source([&](std::string_view piece) {
    while (!piece.empty()) {
      if (std::ssize(chunk) == chunk_bytes) {
        wait_until_fewer(chunks_in_flight);
        sending.push_back(std::async(
            std::launch::async, [&connection, key = chunk_key(hash, chunk_count(blob) - 1),
                                 full = std::exchange(chunk, {})] { store_chunk(connection, key, full); }));
      }
      const std::string_view part = piece.substr(0, chunk_bytes - chunk.size());
      chunk += part;
      blob.bytes += std::ssize(part);
      piece.remove_prefix(part.size());
    }
  });
  // The last chunk goes after all others, so that it vouches for them.
  wait_until_fewer(1);
  if (!chunk.empty()) store_chunk(connection, chunk_key(hash, chunk_count(blob) - 1), chunk);
  return blob;
}

void download_blob(const Connection& connection, const BlobName& blob, const ByteSink& sink,
                   const std::stop_token& stop) {
  if (hashes_in(blob.hash) != std::vector{blob.hash}) throw MissingBlob(blob.hash);
  const std::int64_t count = chunk_count(blob);
  std::deque<std::future<std::optional<std::string>>> coming;
  Hasher hasher;
  for (std::int64_t asked = 0; asked < count || !coming.empty(); coming.pop_front()) {
    for (; asked < count && coming.size() < chunks_in_flight; ++asked) {
      coming.push_back(std::async(count > 1 ? std::launch::async : std::launch::deferred, find_chunk,
                                  std::cref(connection), chunk_key(blob.hash, asked)));
    }
    const std::optional<std::string> chunk = coming.front().get();
    if (stop.stop_requested()) fail_cancelled();
    if (!chunk) throw MissingBlob(blob.hash);
    hasher.update(*chunk);
    sink(*chunk);
  }
  if (hasher.finish() != blob.hash) throw MissingBlob(blob.hash);
}

bool can_skip_upload(const Connection& connection, const BlobName& blob) {
  return chunk_count(blob) > 2 && find_chunk(connection, chunk_key(blob.hash, chunk_count(blob) - 1));
}

}  // namespace kf::fleet
