#include "support/temp_folder.hpp"

#include "base/files.hpp"

namespace kf::test {

TempFolder::TempFolder() : path_(make_unique_folder(std::filesystem::temp_directory_path(), "kftest-")) {}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempFolder::write(const std::filesystem::path& name, std::string_view content) const {
  write_file(path_ / name, content);
  return path_ / name;
}

}  // namespace kf::test
