#include "evaluate/pool/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <ctime>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace kf {
namespace {

constexpr std::string_view run_prefix = "kf-run-";

Descriptor lock_folder(const fs::path& path) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : Descriptor();
}

void sweep_abandoned(const fs::path& parent) {
  constexpr int grace_s = 5;  // A new folder is locked a moment after it appears.
  std::error_code error;
  for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    struct stat status{};
    if (!entry->path().filename().string().starts_with(run_prefix) ||
        ::lstat(entry->path().c_str(), &status) != 0)
      continue;
    if (status.st_uid != ::geteuid() || std::time(nullptr) - status.st_mtime < grace_s) continue;
    std::error_code ignored;
    if (const Descriptor lock = lock_folder(entry->path())) fs::remove_all(entry->path(), ignored);
  }
}

}  // namespace

RunFolder::RunFolder() {
  sweep_abandoned(temporary_folder());
  try {
    path_ = make_unique_folder(temporary_folder(), run_prefix);
  } catch (const Error& error) {
    fail_missing("{}; set TMPDIR to a folder with free space", error.what());
  }
  lock_ = lock_folder(path_);
}

RunFolder::~RunFolder() {
  std::error_code ignored;
  // After a fork, the copy does not own the folder.
  if (::getpid() == owner_) fs::remove_all(path_, ignored);
}

}  // namespace kf
