#pragma once

#include <array>
#include <memory>
#include <vector>

#include "kf/backend.hpp"

namespace kf {

inline constexpr std::array all_languages{Language::cuda, Language::opencl, Language::sycl};

/// The back ends of this build. Making them loads no vendor library.
std::vector<std::unique_ptr<Backend>> builtin_backends();
/// Throws Error(missing) if this build has none for the language.
std::unique_ptr<Backend> make_backend(Language language);

}  // namespace kf
