#include "search/rewrite/strategy.hpp"

#include <algorithm>
#include <set>

#include "search/strategies.hpp"
#include "table.hpp"

using namespace kf;
using namespace kf::capi;

struct kf_search {
  const std::vector<Knob>& knobs() const { return space->knobs(); }

  /// The first knob whose index is beyond its values.
  std::optional<std::size_t> stray_knob(const Point& point) const {
    for (std::size_t knob = 0; knob < point.size(); ++knob) {
      if (point[knob] >= knobs()[knob].values.size()) return knob;
    }
    return std::nullopt;
  }

  bool is_open(const Point& point) const {
    return !stray_knob(point) && !taken.contains(point) && space->is_valid(point);
  }

  std::optional<Point> sample_open() {
    constexpr int draws = 64;
    for (int draw = 0; draw < draws; ++draw) {
      std::optional<Point> point = space->sample(random);
      if (!point || !taken.contains(*point)) return point;
    }
    // Nearly all are taken, so the space is small enough to walk.
    std::optional<Point> point = space->next(std::nullopt);
    while (point && taken.contains(*point)) point = space->next(point);
    return point;
  }

  const Space* space = nullptr;
  std::string json;
  Random random;
  std::set<Point> taken;
};

namespace {

Json knob_value_json(const KnobValue& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json describe_prior(const Prior& prior) {
  Json samples = Json::array();
  for (const Prior::Sample& sample : prior.samples) {
    Json knobs = Json::object();
    for (const auto& [name, value] : sample.knobs) knobs[name] = knob_value_json(value);
    samples.push_back({{"knobs", knobs}, {"time_us", sample.time_us}});
  }
  return {{"sizes", prior.sizes},
          {"same_device", prior.same_device},
          {"same_kernel", prior.same_kernel},
          {"samples", samples}};
}

Json describe_problem(const SearchProblem& problem) {
  Json knobs = Json::array();
  for (const Knob& knob : problem.space->knobs()) {
    Json values = Json::array();
    std::ranges::transform(knob.values, std::back_inserter(values), knob_value_json);
    knobs.push_back({{"name", knob.name}, {"values", values}});
  }
  Json priors = Json::array();
  std::ranges::transform(problem.priors, std::back_inserter(priors), describe_prior);
  return {{"format", 1},          {"knobs", knobs},           {"sizes", problem.sizes},
          {"seed", problem.seed}, {"budget", problem.budget}, {"valid", problem.space->size().valid},
          {"priors", priors},     {"memory", problem.memory}};
}

class HostStrategy final : public SearchStrategy {
 public:
  explicit HostStrategy(SharedTable<kf_strategy> table) : table_(std::move(table)) {}

  ~HostStrategy() override {
    if (is_started_) Table<kf_strategy>::call_quietly(callbacks()->finish, state_);
  }

  std::string_view name() const override { return table_->name(); }

  void start(SearchProblem problem) override {
    search_ = {problem.space, dump(describe_problem(problem)), Random(problem.seed)};
    size_ = problem.space->size();
    state_ = callbacks()->user_data;
    if (callbacks()->start != nullptr)
      table_->call("start", callbacks()->start, callbacks()->user_data, &search_, &state_);
    is_started_ = true;
  }

  std::vector<Proposal> ask(std::size_t count) override {
    std::vector<Proposal> proposals;
    while (proposals.size() < count) {
      const std::optional<Point> point = ask_for_open_point();
      if (!point) break;
      reserve(*point);
      proposals.push_back({*point});
    }
    return proposals;
  }

  void reserve(const Point& point) override { search_.taken.insert(point); }

  void tell(const Observation& observation) override {
    reserve(observation.point);
    if (callbacks()->tell == nullptr) return;
    const Point point = padded(observation.point);
    table_->call("tell", callbacks()->tell, state_, &search_, point.data(),
                 observation.time_us ? &*observation.time_us : nullptr);
  }

  std::string memory() const override {
    return callbacks()->save != nullptr ? table_->call("save", callbacks()->save, state_) : "";
  }

 private:
  const Table<kf_strategy>& callbacks() const { return *table_; }

  /// So that a callback never gets a null pointer for a kernel without knobs.
  static Point padded(Point point) {
    point.push_back(0);
    return point;
  }

  std::optional<Point> ask_for_open_point() {
    constexpr int patience = 100000;
    if (!size_.is_estimate && static_cast<double>(search_.taken.size()) >= size_.valid) return std::nullopt;
    for (int attempt = 0; attempt < patience; ++attempt) {
      Point point = padded(Point(search_.knobs().size()));
      std::int32_t is_exhausted = 0;
      table_->call("ask", callbacks()->ask, state_, &search_, point.data(), &is_exhausted);
      if (is_exhausted != 0) return std::nullopt;
      point.pop_back();
      if (const std::optional<std::size_t> stray = search_.stray_knob(point)) {
        const Knob& knob = search_.knobs()[*stray];
        fail_input("the strategy {} gave {} the index {}, but it has {} values", name(), knob.name,
                   point[*stray], knob.values.size());
      }
      if (search_.is_open(point)) return point;
    }
    fail_input("the strategy {} gave {} points in a row that were taken or excluded; see kf_search_is_open",
               name(), patience);
  }

  SharedTable<kf_strategy> table_;
  kf_search search_;
  SpaceSize size_;
  void* state_ = nullptr;
  bool is_started_ = false;
};

}  // namespace

kf_status kf_context_add_strategy(kf_context* context, const kf_strategy* strategy, kf_error** error) {
  return guard(error, [&] {
    Plugins& plugins = *required(context, "context")->defaults.plugins;
    const auto table = std::make_shared<Table<kf_strategy>>(strategy, "strategy");
    required((*table)->ask, "strategy->ask");
    if (std::ranges::count(strategy_names(), table->name()) > 0 || is_rewrite_strategy(table->name()))
      fail_input("kf has a strategy named \"{}\" already", table->name());
    add_table<HostStrategy>(plugins.strategies, table);
  });
}

const char* kf_search_json(const kf_search* search) {
  return search != nullptr ? search->json.c_str() : "";
}

size_t kf_search_knob_count(const kf_search* search) {
  return search != nullptr ? search->knobs().size() : 0;
}

size_t kf_search_value_count(const kf_search* search, size_t knob) {
  return knob < kf_search_knob_count(search) ? search->knobs()[knob].values.size() : 0;
}

int32_t kf_search_is_open(const kf_search* search, const uint32_t* point) {
  bool is_open = false;
  if (search != nullptr && point != nullptr)
    guard(nullptr, [&] { is_open = search->is_open(Point(point, point + search->knobs().size())); });
  return is_open ? 1 : 0;
}

int32_t kf_search_sample(kf_search* search, uint32_t* point) {
  std::optional<Point> found;
  if (search != nullptr && point != nullptr) guard(nullptr, [&] { found = search->sample_open(); });
  if (found) std::ranges::copy(*found, point);
  return found ? 1 : 0;
}
