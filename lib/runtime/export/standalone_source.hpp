#pragma once

#include <string>

#include "task/headers.hpp"

namespace kf {

/// One text for a realized source and its headers, which lie in one folder as `revive` leaves them.
std::string inline_headers(const std::string& source, const HeaderFiles& headers);

/// Puts all that a CUDA source declares into a namespace, so that several builds of it, and any host code in
/// it, can be linked into one program. The namespace is left open.
std::string open_namespace_around(const std::string& source, const std::string& name);

}  // namespace kf
