#include "device/cuda/toolkit.hpp"

#include "base/environment.hpp"

namespace kf::cuda {
namespace {

std::vector<fs::path> existing_under(const std::optional<fs::path>& root,
                                     std::initializer_list<const char*> names) {
  std::vector<fs::path> folders;
  std::error_code ignored;
  for (const char* name : names) {
    if (root && fs::is_directory(*root / name, ignored)) folders.push_back(*root / name);
  }
  return folders;
}

}  // namespace

Toolkit Toolkit::find() {
  std::error_code ignored;
  std::vector<fs::path> roots = environment_folders("CUDA_HOME");
  for (const fs::path& root : environment_folders("CUDA_PATH")) roots.push_back(root);
  if (const auto nvcc = find_program("nvcc")) {
    roots.push_back(fs::canonical(*nvcc, ignored).parent_path().parent_path());
  }
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda"});
  for (const fs::path& root : roots) {
    if (root.is_absolute() && fs::exists(root / "include/cuda.h", ignored)) return {root};
  }
  return {};
}

std::vector<fs::path> Toolkit::library_folders() const {
  return existing_under(root, {"lib64", "lib", "extras/CUPTI/lib64"});
}

std::vector<fs::path> Toolkit::include_folders() const {
  return existing_under(root, {"include", "include/cccl"});
}

std::vector<fs::path> Toolkit::nsight_folders() const {
  std::vector<fs::path> folders =
      existing_under("/opt/nvidia", {"nsight-compute", "nsight-systems", "nsight-systems-cli"});
  std::error_code ignored;
  for (const char* name : {"ncu", "nsys"}) {
    const std::optional<fs::path> tool = program(name);
    if (!tool) continue;
    fs::path folder;
    for (const fs::path& part : fs::canonical(*tool, ignored).parent_path()) {
      folder /= part;
      if (!part.string().starts_with("nsight-")) continue;
      folders.push_back(folder);
      break;
    }
  }
  return folders;
}

std::optional<fs::path> Toolkit::program(const std::string& name) const {
  if (const auto own = root ? find_program(*root / "bin" / name) : std::nullopt) return own;
  return find_program(name);
}

}  // namespace kf::cuda
