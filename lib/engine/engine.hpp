#pragma once

#include "engine/hooks.hpp"
#include "engine/options.hpp"

// The jobs that kf.h offers. Each returns the JSON that its command prints, or throws Error.
namespace kf {

Json optimize(const Task& task, const Options& options, Hooks& hooks);
/// Every check that a winner gets, on one candidate at its default knobs, for each of the task's shapes.
Json check(const Task& task, const SourceText& source, const Options& options, Hooks& hooks);
/// Needs a device only if a `require` or a template does.
Json count_space(const Task& task, const Options& options);
/// A commented task for a kernel file, written to `options.out` if that is set.
Json draft(const fs::path& kernel, const Options& options);

}  // namespace kf
