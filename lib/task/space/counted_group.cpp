#include <algorithm>
#include <span>
#include <string>
#include <unordered_map>

#include "task/space/group.hpp"

namespace kf::space {
namespace {

/// A decision diagram: each path from the root to the end is one valid combination, and equal tails are
/// stored once, so billions of combinations often take kilobytes.
struct Diagram {
  using Id = std::uint32_t;
  struct Edge {
    std::uint32_t index;
    Id target;
  };
  struct Vertex {
    double paths = 0;
    std::vector<Edge> edges;
  };
  static constexpr Id dead_end = 0;
  static constexpr Id end = 1;

  std::vector<Vertex> vertices{{0, {}}, {1, {}}};
  Id root = dead_end;
};

class DiagramBuilder {
 public:
  DiagramBuilder(const Walk& walk, std::uint64_t work)
      : walk_(walk), deadline_(walk.checker().work() + work) {
    for (std::size_t level = 0; level < walk.levels(); ++level)
      levels_.push_back({.context = walk.context(level)});
  }

  std::optional<Diagram> build() {
    diagram_.root = visit(0);
    if (is_over_budget()) return std::nullopt;
    return std::move(diagram_);
  }

 private:
  using Table = std::unordered_map<std::string, Diagram::Id>;
  struct Level {
    std::vector<std::size_t> context;
    Table by_context{};
    std::vector<Diagram::Edge> edges{};
  };
  static constexpr std::size_t max_bytes = 24 << 20;
  static constexpr std::size_t table_entry_bytes = 100;

  bool is_over_budget() const { return walk_.checker().work() > deadline_ || bytes_ > max_bytes; }

  /// Prefixes that differ only in knobs that no later constraint names have the same continuations.
  Diagram::Id visit(std::size_t level) {
    if (level == levels_.size()) return Diagram::end;
    Level& state = levels_[level];
    if (state.context.size() == level) return expand(level);
    std::string key;
    for (const std::size_t knob : state.context) {
      key.append(reinterpret_cast<const char*>(&walk_.checker().point()[knob]), sizeof(std::uint32_t));
    }
    if (const auto found = state.by_context.find(key); found != state.by_context.end()) return found->second;
    bytes_ += table_entry_bytes + key.size();
    return state.by_context.emplace(std::move(key), expand(level)).first->second;
  }

  Diagram::Id expand(std::size_t level) {
    std::vector<Diagram::Edge>& edges = levels_[level].edges;
    edges.clear();
    for (std::uint32_t index = 0; index < walk_.value_count(level) && !is_over_budget(); ++index) {
      const Outcome outcome = walk_.step(level, index);
      const Diagram::Id target = outcome == Outcome::fails ? Diagram::dead_end : visit(level + 1);
      if (target == Diagram::dead_end) continue;
      if (outcome == Outcome::undefined) walk_.report_undefined(level);
      edges.push_back({index, target});
    }
    return edges.empty() ? Diagram::dead_end : intern(edges);
  }

  Diagram::Id intern(const std::vector<Diagram::Edge>& edges) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(edges));
    const auto [entry, is_new] =
        by_edges_.try_emplace({reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                              static_cast<Diagram::Id>(diagram_.vertices.size()));
    if (is_new) {
      double paths = 0;
      for (const Diagram::Edge& edge : edges) paths += diagram_.vertices[edge.target].paths;
      diagram_.vertices.push_back({paths, edges});
      bytes_ += 2 * (table_entry_bytes + bytes.size());
    }
    return entry->second;
  }

  const Walk& walk_;
  std::uint64_t deadline_;
  std::vector<Level> levels_;
  Table by_edges_;
  std::size_t bytes_ = 0;
  Diagram diagram_;
};

class CountedGroup final : public Group {
 public:
  CountedGroup(std::vector<std::size_t> order, Diagram diagram)
      : order_(std::move(order)), diagram_(std::move(diagram)) {}

  SpaceSize size() const override { return {diagram_.vertices[diagram_.root].paths, false}; }

  void sample(Random& random, Point& point) const override {
    const Diagram::Vertex* vertex = &diagram_.vertices[diagram_.root];
    for (const std::size_t knob : order_) {
      double path = std::generate_canonical<double, 53>(random) * vertex->paths;
      for (const Diagram::Edge& edge : vertex->edges) {
        point[knob] = edge.index;
        vertex = &diagram_.vertices[edge.target];
        path -= vertex->paths;
        if (path < 0) break;
      }
    }
  }

  void first(Point& point) const override { descend(diagram_.root, 0, point); }
  bool advance(Point& point) const override { return advance_from(diagram_.root, 0, point); }

 private:
  void descend(Diagram::Id id, std::size_t level, Point& point) const {
    for (; level < order_.size(); ++level) {
      const Diagram::Edge& edge = diagram_.vertices[id].edges.front();
      point[order_[level]] = edge.index;
      id = edge.target;
    }
  }

  bool advance_from(Diagram::Id id, std::size_t level, Point& point) const {
    if (level == order_.size()) return false;
    const std::vector<Diagram::Edge>& edges = diagram_.vertices[id].edges;
    std::uint32_t& index = point[order_[level]];
    auto edge = std::ranges::lower_bound(edges, index, {}, &Diagram::Edge::index);
    if (edge != edges.end() && edge->index == index) {
      if (advance_from(edge->target, level + 1, point)) return true;
      ++edge;
    }
    if (edge == edges.end()) return false;
    index = edge->index;
    descend(edge->target, level + 1, point);
    return true;
  }

  std::vector<std::size_t> order_;
  Diagram diagram_;
};

}  // namespace

std::unique_ptr<Group> count_group(const Walk& walk, std::uint64_t work) {
  std::optional<Diagram> diagram = DiagramBuilder(walk, work).build();
  if (!diagram) return nullptr;
  return std::make_unique<CountedGroup>(walk.order(), std::move(*diagram));
}

}  // namespace kf::space
