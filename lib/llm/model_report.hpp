#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json.hpp"
#include "llm/exchange_folder.hpp"

namespace kf {

/// Totals, totals by model, and the files of `folder` that are still to be answered. `retired` holds why each
/// model that was given up on was.
Json summarize_exchanges(const std::map<std::string, Exchange>& exchanges,
                         const std::map<std::string, std::string>& retired,
                         const std::optional<ExchangeFolder>& folder);

}  // namespace kf
