// Which earlier searches a new one learns from.
#include <algorithm>
#include <cmath>
#include <set>

#include "archive/archive.hpp"
#include "base/json.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

constexpr std::size_t most_priors = 32;
constexpr std::int64_t most_searches_per_kind = 1000;
constexpr std::int64_t most_samples_per_prior = 500;

struct Relative {
  std::string timing_key;
  Prior prior;
  double distance = 0;
};

/// Kernels count as similar if half of their knobs have the same names.
bool share_knobs(const std::string& names, const std::string& other_names) {
  const auto own = Json::parse(names).get<std::set<std::string>>();
  const auto others = Json::parse(other_names).get<std::set<std::string>>();
  const std::size_t shared =
      std::ranges::count_if(own, [&](const std::string& name) { return others.contains(name); });
  return shared > 0 && 2 * shared >= std::max(own.size(), others.size());
}

/// In doublings, summed over the sizes.
double shape_distance(const Sizes& shape, const Sizes& other) {
  double distance = 0;
  for (const auto& [name, size] : shape) {
    const double other_size = other.contains(name) ? static_cast<double>(other.at(name)) : 0;
    distance += std::abs(std::log2((1 + static_cast<double>(size)) / (1 + other_size)));
  }
  return distance;
}

std::vector<Relative> find_relatives(Database& database, const SearchRecord& search) {
  std::vector<Relative> relatives;
  database.run("SELECT DISTINCT knob_names FROM searches", {}, [&](const Database::Row& kind) {
    if (!share_knobs(search.knob_names, kind.text(0))) return;
    database.run(
        "SELECT timing_key, shape, device = ?2, candidate_hash = ?3 FROM searches "
        "WHERE knob_names = ?4 AND timing_key != ?1 ORDER BY rowid DESC LIMIT ?5",
        {search.timing_key, search.device, search.candidate_hash, kind.text(0), most_searches_per_kind},
        [&](const Database::Row& row) {
          const Prior prior{Json::parse(row.text(1)).get<Sizes>(), row.integer(2) != 0, row.integer(3) != 0};
          relatives.push_back({row.text(0), prior, shape_distance(search.shape, prior.sizes)});
        });
  });
  std::ranges::stable_sort(relatives, {}, [](const Relative& each) {
    return std::tuple(!each.prior.same_kernel, each.distance, !each.prior.same_device);
  });
  return relatives;
}

}  // namespace

std::vector<Prior> Archive::priors(const SearchRecord& search) {
  std::vector<Prior> found;
  read([&](Database& database) {
    for (Relative& relative : find_relatives(database, search)) {
      database.run(
          "SELECT knobs, time_us FROM trial_results WHERE timing_key = ? "
          "AND (time_us > 0 OR verdict != 'correct') ORDER BY time_us NULLS LAST LIMIT ?",
          {relative.timing_key, most_samples_per_prior}, [&](const Database::Row& row) {
            relative.prior.samples.push_back({knobs_from_json(Json::parse(row.text(0))), row.real(1)});
          });
      if (!relative.prior.samples.empty()) found.push_back(std::move(relative.prior));
      if (found.size() == most_priors) return;
    }
  });
  return found;
}

}  // namespace kf
