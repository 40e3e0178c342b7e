#include "evaluate/cases.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/error.hpp"
#include "task/fixed_data.hpp"
#include "worker/fixture.hpp"

namespace kf {
namespace {

using enum Distribution;
constexpr std::array every_distribution{signed_values, large, whole,    tied,  negative,
                                        huge,          tiny,  positive, heavy, spiked};
/// These leave every element a say in the output, which is what finds a mishandled tail.
constexpr std::array tail_distributions{signed_values, spiked, whole, signed_values, negative, positive};
/// Primes, and the neighbours of the powers of two that warps, vectors and tiles come in.
constexpr auto awkward_sizes = std::to_array<std::int64_t>(
    {33, 31, 1031, 2, 3, 7, 17, 65, 97, 127, 129, 255, 257, 513, 1023, 2053, 4099});
constexpr auto modest_sizes = std::to_array<std::int64_t>({1, 2, 3, 5, 13, 31, 33, 37, 64, 67, 131});
constexpr std::int64_t small_elements = 1 << 17;
constexpr std::size_t winner_cases = 24;

/// Near `wanted` first, then at ever rounder numbers.
std::vector<std::int64_t> alternatives(std::int64_t wanted) {
  std::vector<std::int64_t> values{wanted};
  for (std::int64_t distance = 1; distance <= 32; ++distance)
    values.insert(values.end(), {wanted + distance, wanted - distance});
  for (std::int64_t step = 64; step <= 8192; step *= 2)
    values.insert(values.end(), {((wanted / step) + 1) * step, wanted / step * step});
  values.push_back(static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(wanted))));
  return values;
}

class CasePlanner {
 public:
  explicit CasePlanner(const CasePlanRequest& request)
      : request_(request), free_(free_sizes(request.task)), random_(request.seed) {}

  std::vector<Case> plan() {
    if (!free_.empty() && request_.depth == Depth::simulator) add_simulated_sizes();
    if (request_.depth == Depth::longest) add_longest_sizes();
    if (!free_.empty() && request_.depth >= Depth::trial) add_other_sizes();
    if (request_.depth >= Depth::leader) add_own_shape();
    if (!has_random_inputs(request_.task))
      cases_.resize(std::min<std::size_t>(cases_.size(), free_.empty() ? 2 : cases_.size()));
    return cases_;
  }

 private:
  std::int64_t elements(const Sizes& sizes) const {
    try {
      std::int64_t most = 0;
      for (const BufferSpec& spec : instantiate(request_.task, sizes).buffers)
        most = std::max(most, spec.count());
      return most;
    } catch (const Error&) {
      return 0;  // The filter refuses these sizes later.
    }
  }

  /// Counts from the bottom of the range where the value itself lies below it.
  std::int64_t within(const std::string& name, std::int64_t value) const {
    const SizeRange& range = free_.at(name);
    return std::min(value < range.low ? range.low + value - 1 : value, range.high);
  }

  template <std::size_t count>
  std::int64_t pick(const std::array<std::int64_t, count>& values) {
    return values[random_() % count];
  }

  Sizes every_size(const std::function<std::int64_t(const std::string&)>& value) const {
    Sizes sizes = request_.shape;
    for (const auto& [name, range] : free_) sizes[name] = within(name, value(name));
    return sizes;
  }

  /// Halves the largest sizes, `kept` last of all, until no buffer has more than `limit` elements.
  Sizes limited(Sizes sizes, std::int64_t limit, const std::string& kept = {}) const {
    while (elements(sizes) > limit) {
      std::string chosen;
      for (const auto& [name, range] : free_) {
        if (sizes[name] > std::max<std::int64_t>(range.low, 1) &&
            (chosen.empty() || chosen == kept || (name != kept && sizes[name] > sizes[chosen]))) {
          chosen = name;
        }
      }
      if (chosen.empty()) break;
      sizes[chosen] = std::max(free_.at(chosen).low, std::min(sizes[chosen] - 1, (sizes[chosen] / 2) | 1));
    }
    return sizes;
  }

  void add(const Sizes& sizes, Distribution distribution, bool is_essential = true) {
    const bool at_end = cases_.size() % 3 != 1;
    cases_.push_back({sizes, random_() >> 16, distribution, random_() % 2 == 0,
                      at_end ? Placement::guard_end : Placement::guard_start, is_essential});
  }

  void add_near(const Sizes& wanted, Distribution distribution, bool is_essential = true) {
    const Sizes sizes = nearest_sizes(request_.task, request_.shape, wanted, request_.accepts);
    if (sizes != request_.shape && elements(sizes) <= 2 * large_elements())
      add(sizes, distribution, is_essential);
  }

  std::int64_t large_elements() const {
    const std::int64_t for_winner = request_.giant_bytes > 0 ? 1 << 26 : 1 << 23;
    return std::max<std::int64_t>(elements(request_.shape),
                                  request_.depth == Depth::winner ? for_winner : 1 << 21);
  }

  Distribution next_tail_distribution() {
    return tail_distributions[tail_cases_++ % tail_distributions.size()];
  }

  /// Several blocks with a tail; and then rows long enough for a block to loop over them.
  void add_simulated_sizes() {
    constexpr std::int64_t simulated_elements = 4096;
    add_near(limited(every_size([&](const std::string&) { return free_.size() == 1 ? 1031 : 37; }),
                     simulated_elements),
             signed_values);
    const std::string& last = request_.task.size_names.back();
    if (free_.size() == 1 || !free_.contains(last)) return;
    add_near(every_size([&](const std::string& name) { return name == last ? 521 : 2; }), signed_values);
  }

  void add_longest_sizes() {
    constexpr std::int64_t checked_elements = 1 << 15;
    for (const auto& [focus, range] : free_) {
      Sizes sizes = every_size([](const std::string&) { return 1; });
      sizes[focus] = range.high;
      add_near(limited(sizes, checked_elements, focus), signed_values);
    }
  }

  void add_other_sizes() {
    // With one size alone, a few hundred elements would fit in a single block.
    const auto middling = [&](const std::string&) {
      return awkward_sizes[7 + (random_() % 6)] * (free_.size() == 1 ? 61 : 1);
    };
    add_near(limited(every_size([](const std::string&) { return 37; }), small_elements), signed_values);
    add_near(limited(every_size(middling), small_elements), large);
    if (request_.depth == Depth::trial) return;

    add_near(every_size([&](const std::string& name) { return free_.at(name).low; }), signed_values);
    add_near(every_size([](const std::string&) { return 1; }), negative);
    const std::array middling_sizes{limited(every_size(middling), small_elements),
                                    limited(every_size(middling), small_elements)};
    for (std::size_t index = 0; index < every_distribution.size(); ++index) {
      add_near(middling_sizes[index % 2], every_distribution[index]);
    }
    // Each size takes its turn at being awkward, while the others stay modest.
    const std::size_t turns = request_.depth == Depth::winner ? std::min<std::size_t>(free_.size(), 2) : 1;
    for (std::size_t index = 0; index < turns * awkward_sizes.size(); ++index) {
      const std::size_t turn = index / awkward_sizes.size();
      const std::size_t place = index % awkward_sizes.size();
      const std::string& focus =
          std::next(free_.begin(), static_cast<std::ptrdiff_t>((place + turn) % free_.size()))->first;
      const Sizes sizes = every_size(
          [&](const std::string& name) { return name == focus ? awkward_sizes[place] : pick(modest_sizes); });
      add_near(limited(sizes, small_elements, focus), next_tail_distribution(), place < 3);
    }
    add_boundaries();
  }

  void add_boundaries() {
    for (const auto& [focus, range] : free_) {
      for (const std::int64_t value : {range.high, std::max(range.low, (range.high / 3 * 2) | 1)}) {
        const Sizes sizes =
            every_size([&, &chosen = focus](const std::string& name) { return name == chosen ? value : 3; });
        const bool is_bound = value == range.high;
        add_near(limited(sizes, large_elements() / (is_bound ? 1 : 4), focus),
                 is_bound ? whole : signed_values);
      }
    }
    if (request_.depth != Depth::winner) return;
    add_near(every_size([&](const std::string& name) { return request_.shape.at(name) - 1; }), signed_values);
    if (request_.giant_bytes > 0) add_giant();
  }

  /// Just past 2^31 elements, where a 32-bit index overflows.
  void add_giant() {
    constexpr std::int64_t overflow = std::int64_t{1} << 31;
    const Sizes largest =
        every_size([&](const std::string& name) { return std::min(free_.at(name).high, 2 * overflow); });
    const Sizes sizes = nearest_sizes(request_.task, request_.shape,
                                      limited(largest, 2 * overflow + (overflow / 8)), request_.accepts);
    if (elements(sizes) > overflow &&
        fixture_bytes(instantiate(request_.task, sizes).buffers) <= request_.giant_bytes) {
      add(sizes, signed_values);
      cases_.back().is_giant = true;
    }
  }

  void add_own_shape() {
    // Where other sizes have covered every distribution, the costly full size gets the most telling ones.
    const bool is_covered = cases_.size() >= every_distribution.size() &&
                            (request_.depth == Depth::leader || request_.is_reference_slow);
    const std::size_t count = is_covered ? 3 : every_distribution.size();
    for (std::size_t index = request_.depth == Depth::leader ? 1 : 0; index < count; ++index)
      add(request_.shape, every_distribution[index]);
    while (request_.depth == Depth::winner && cases_.size() < winner_cases)
      add(request_.shape, every_distribution[cases_.size() % every_distribution.size()]);
  }

  const CasePlanRequest& request_;
  std::map<std::string, SizeRange> free_;
  Random random_;
  std::vector<Case> cases_;
  std::size_t tail_cases_ = 0;
};

}  // namespace

std::map<std::string, SizeRange> free_sizes(const Task& task) {
  std::map<std::string, SizeRange> free = task.vary;
  for (const std::string& name : pinned_sizes(task)) free.erase(name);
  return free;
}

Sizes nearest_sizes(const Task& task, Sizes accepted, const Sizes& wanted, const SizeFilter& accepts) {
  if (accepts(wanted)) return wanted;
  const std::map<std::string, SizeRange> free = free_sizes(task);
  const auto try_move = [&](const std::vector<std::string>& names) {
    for (const std::int64_t value : alternatives(wanted.at(names[0]))) {
      Sizes moved = accepted;
      for (const std::string& name : names)
        moved[name] = std::clamp(value, free.at(name).low, free.at(name).high);
      if (moved == accepted || accepts(moved)) return std::exchange(accepted, moved) != moved;
    }
    return false;
  };
  // A second pass frees a size that another one held back, and sizes that must be equal move together.
  for (int pass = 0; pass < 2; ++pass) {
    for (const auto& [name, range] : free) {
      std::vector<std::string> equals{name};
      for (const auto& [other, other_range] : free) {
        if (other != name && accepted[other] == accepted[name]) equals.push_back(other);
      }
      const bool is_stuck = accepted[name] != wanted.at(name) && !try_move({name});
      if (is_stuck && pass == 0 && equals.size() > 1) try_move(equals);
    }
  }
  return accepted;
}

bool can_vary_scalars(const Task& task) {
  return task.reference.files.empty();
}

bool has_random_inputs(const Task& task) {
  return task.setup || std::ranges::any_of(task.arguments, [&](const Argument& argument) {
           return argument.is_scalar() ? argument.range && can_vary_scalars(task)
                                       : argument.access != Access::out && !has_fixed_data(argument);
         });
}

std::vector<Case> plan_cases(const CasePlanRequest& request) {
  return CasePlanner(request).plan();
}

}  // namespace kf
