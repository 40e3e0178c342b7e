#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <string>

#include "support/temp_folder.hpp"
#include "task/candidate.hpp"
#include "task/knobs.hpp"

namespace kf::test {

using Catch::Matchers::ContainsSubstring;

/// An input, and part of what it must lead to.
struct Case {
  std::string input;
  std::string expected;
};

/// The message of the bad input that `action` reports; "no error" if it reports none.
std::string refusal(const std::function<void()>& action);

/// x and y are f32[M, N] with M=8 and N=64; y is the output; `scale` is an f32 of 0.5 and `count` an i64
/// of 7.
Task matrix_task();
/// Of matrix_task, in the file "k.cu".
Candidate candidate_of(const std::string& text, Language language = Language::cuda);
Instance matrix_instance();
DeviceInfo test_device();
/// At the given knob values, and the defaults of the others.
Realization realize_with(const Candidate& candidate, const KnobValues& values = {});

std::string repeated(const std::string& text, std::size_t count);

}  // namespace kf::test
