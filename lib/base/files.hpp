#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace kf {

namespace fs = std::filesystem;

/// Receives a large value piece by piece.
using ByteSink = std::function<void(std::string_view)>;

// Each of these throws bad_input with the path and the cause.

std::string read_file(const fs::path& path, std::size_t max_bytes = std::numeric_limits<std::size_t>::max());
void stream_file(const fs::path& path, const ByteSink& sink);
/// Creates the parent folders. Readers see the old content or the new, never a part.
void write_file(const fs::path& path, std::string_view content);
/// A new folder that only its owner can enter.
fs::path make_unique_folder(const fs::path& parent, std::string_view prefix);

/// Writes a file in pieces; it appears only at `publish`.
class FileWriter {
 public:
  explicit FileWriter(const fs::path& folder);
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void append(std::string_view bytes);
  /// `path` must be on the folder's file system.
  void publish(const fs::path& path);

 private:
  fs::path draft_;
  Descriptor file_;
};

}  // namespace kf
