#include "evaluate/pool/blob_folder.hpp"

#include "base/hash.hpp"

namespace kf {

BlobFolder::BlobFolder(fs::path path) : path_(std::move(path)) {
  fs::create_directories(path_);
}

std::string BlobFolder::put(const ByteSource& source) const {
  FileWriter writer(path_);
  Hasher hasher;
  source([&](std::string_view piece) {
    writer.append(piece);
    hasher.update(piece);
  });
  std::string hash = hasher.finish();
  writer.publish(path_ / hash);
  return hash;
}

std::optional<std::int64_t> BlobFolder::size_of(const std::string& hash) const {
  std::error_code error;
  const auto bytes = static_cast<std::int64_t>(fs::file_size(path_ / hash, error));
  return error ? std::nullopt : std::optional(bytes);
}

}  // namespace kf
