#pragma once

#include "mcp/toolbox.hpp"

namespace kf::cli {

/// Speaks the Model Context Protocol on standard input and output, until the input ends and its calls are
/// done.
void serve_mcp(const Toolbox& tools);

}  // namespace kf::cli
