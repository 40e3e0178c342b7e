#pragma once

#include <cstddef>
#include <cstdint>

/// What kf refuses, so that no file makes it hang or exhaust memory. docs/tasks.md lists these.
namespace kf::limits {

constexpr std::size_t task_file_bytes = 4 << 20;
constexpr std::size_t json_depth = 64;
constexpr std::size_t json_object_keys = 1000;
constexpr std::size_t shapes = 1000;
constexpr std::size_t arguments = 256;

constexpr std::size_t source_bytes = 16 << 20;
constexpr std::size_t header_files = 5000;
constexpr std::size_t all_header_bytes = 64 << 20;
constexpr std::size_t directives = 2000;
constexpr std::size_t directive_bytes = 1 << 20;
constexpr std::size_t knobs = 256;
constexpr std::size_t knob_values = 1'000'000;  ///< Of all knobs together.
constexpr std::size_t launch_arguments = 1024;
constexpr std::int64_t repeat = 1'000'000;

constexpr std::size_t bracket_depth = 64;
constexpr std::size_t expression_depth = 500;
constexpr std::size_t expression_terms = 100'000;
constexpr std::size_t expression_steps = 1'000'000;
constexpr std::uint64_t work_for_one_point = 100'000'000;  ///< In space::Checker's units.

}  // namespace kf::limits
