#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "task/candidate.hpp"

// What a model is told of the things that never change during a search.
namespace kf {

/// The arguments, sizes and rules of the task at one shape, and the code that defines its result.
std::string brief_task(const Task& task, const Sizes& shape, const std::optional<Candidate>& start);
std::string brief_device(const DeviceInfo& device);

/// `code` as a Markdown block that nothing in it can close.
std::string fenced(std::string_view code, std::string_view language = {});

}  // namespace kf
