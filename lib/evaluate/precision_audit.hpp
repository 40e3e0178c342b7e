#pragma once

#include <optional>

#include "evaluate/builder.hpp"

namespace kf {

/// Whether the task's precision and output types call for audit_precision.
bool is_audited(const Task& task);

/// Throws Rejection(wrong) if the variant computes with a narrow type or an approximation that the task's
/// precision forbids and `start` does without. Such errors can be too small for any fair tolerance to see.
void audit_precision(const Lab& lab, Builder& builder, const Variant& variant,
                     const std::optional<Variant>& start, const Instance& instance,
                     const std::stop_token& stop);

}  // namespace kf
