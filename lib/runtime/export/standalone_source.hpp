#pragma once

#include <string>

#include "task/headers.hpp"

namespace kf {

/// One text for a realized source and its headers, which lie in one folder as `revive` leaves them.
std::string inline_headers(const std::string& source, const HeaderFiles& headers);

/// Puts all that a CUDA source declares into an unnamed namespace, which is left open. Several builds of it
/// can then be linked into one program, even if it has a `main`.
std::string make_file_local(const std::string& source);

}  // namespace kf
