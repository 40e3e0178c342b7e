#include "archive/merge.hpp"

#include "archive/commands/commands.hpp"
#include "archive/file.hpp"
#include "archive/salvage.hpp"
#include "base/error.hpp"

namespace kf {
namespace {

std::unique_ptr<Database> open_source(const fs::path& path, Warnings& warnings) {
  try {
    std::unique_ptr<Database> source = open_archive_to_read(path);
    check_pages(*source);
    return source;
  } catch (const DatabaseError& error) {
    if (!error.is_corrupt) fail_archive(path, "read", error);
    std::unique_ptr<Database> rescued = salvage(path);
    const std::int64_t trials = rescued->integer("SELECT count(*) FROM checks");
    if (trials == 0) fail_input("{}: no trial can be read from this file ({})", path.string(), error.what());
    warnings.add(fmt::format("{}: the archive is corrupt ({}); {} trials could be read{}", path.string(),
                             error.what(), trials, describe_lost_searches(*rescued)));
    return rescued;
  }
}

}  // namespace

Json merge_archives(const fs::path& archive, const std::vector<fs::path>& sources) {
  if (sources.empty()) fail_input("name at least one archive to merge");
  const fs::path path = real_archive_path(archive);
  Warnings warnings;
  Json merged = Json::array();
  try {
    // A mistyped name is found before anything changes.
    std::vector<std::unique_ptr<Database>> opened;
    for (const fs::path& source : sources) {
      // As in `kf archive merge *.db --archive all.db`, run twice.
      const bool is_target = identify_file(source) && identify_file(source) == identify_file(path);
      if (is_target && sources.size() == 1)
        fail_input("{}: this is the archive that would be merged into; name another with --archive",
                   source.string());
      opened.push_back(is_target ? nullptr : open_source(real_archive_path(source), warnings));
    }
    if (identify_file(path)) check_pages(*open_archive_to_read(path));
    const std::unique_ptr<Database> target = open_archive_to_write(path);
    for (std::size_t index = 0; index < sources.size(); ++index) {
      if (!opened[index]) continue;
      const auto rows = merge_rows(*target, *opened[index], warnings);
      merged.push_back({{"file", sources[index].string()}, {"trials", rows.at("checks")}, {"rows", rows}});
    }
  } catch (const DatabaseError& error) {
    fail_archive(path, "merge into", error);
  }
  return {{"format", 1}, {"archive", archive.string()}, {"sources", merged}, {"warnings", warnings.all()}};
}

}  // namespace kf
