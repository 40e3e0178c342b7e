#pragma once

#include <string>
#include <vector>

#include "archive/archive.hpp"
#include "llm/exchange.hpp"

// The archive's table of exchanges.
namespace kf {

/// By number. A row that cannot be read is left out.
std::vector<Exchange> archived_exchanges(Archive& archive, const std::string& conversation);
std::vector<std::string> archived_conversations(Archive& archive);

/// Stores a new exchange. Its number is raised if another process has taken it.
void archive_new_exchange(Archive& archive, Exchange& exchange);
/// Replaces what was stored under its number.
void archive_exchange(Archive& archive, const Exchange& exchange);

}  // namespace kf
