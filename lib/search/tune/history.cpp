#include "search/tune/history.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>
#include <utility>

namespace kf {

std::size_t PointHash::operator()(const Point& point) const noexcept {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(point.data()), point.size() * sizeof(Point::value_type)});
}

void History::claim(const Point& point) {
  if (places_.try_emplace(point).second) running_.push_back(point);
}

void History::record(Observation observation) {
  if (observation.time_us && !(std::isfinite(*observation.time_us) && *observation.time_us > 0)) {
    observation.time_us.reset();
  }
  std::optional<std::size_t>& place = places_[observation.point];
  if (place) {
    results_[*place] = std::move(observation);
    return;
  }
  std::erase(running_, observation.point);
  place = results_.size();
  results_.push_back(std::move(observation));
}

std::vector<std::size_t> History::fastest(std::size_t count) const {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < results_.size(); ++index) {
    if (results_[index].time_us) order.push_back(index);
  }
  count = std::min(count, order.size());
  std::ranges::partial_sort(order, order.begin() + count, {},
                            [&](std::size_t index) { return std::pair(*results_[index].time_us, index); });
  order.resize(count);
  return order;
}

}  // namespace kf
