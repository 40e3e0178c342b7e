#pragma once

#include "base/files.hpp"

namespace kf {

/// A private temporary folder for one run. Making one also sweeps away those of runs that were killed.
class RunFolder {
 public:
  RunFolder();
  ~RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  const fs::path& path() const { return path_; }

 private:
  pid_t owner_ = ::getpid();
  fs::path path_;
  Descriptor lock_;  ///< Held for as long as the run lives.
};

}  // namespace kf
