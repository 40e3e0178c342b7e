#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kf/space.hpp"
#include "search/rewrite/edits.hpp"
#include "search/rewrite/lineage.hpp"

// Meta-prompt evolution: the model revises the prompt's advice, and versions compete by what they yield.
namespace kf {

/// A version for the next question; null is the one that the run began with.
const Rewrite* draw_advice(const Lineage& lineage, Random& random);

/// A plan to revise the best version, if enough answers were judged since the last revision and enough calls
/// are left to profit from it.
std::optional<RewritePlan> plan_advice(const Lineage& lineage, std::optional<std::size_t> calls_left);

/// Throws UnusableAnswer if the edits do not apply, change a heading or make the advice too long.
std::string revise_advice(std::string_view advice, const std::vector<TextEdit>& edits);

}  // namespace kf
