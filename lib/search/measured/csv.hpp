#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kf {

struct CsvRow {
  std::size_t line = 0;  ///< Where the row begins, from 1.
  std::vector<std::string> cells;
};

struct CsvTable {
  char delimiter = ',';
  CsvRow header;             ///< Without cells if none was found.
  std::vector<CsvRow> rows;  ///< Each is as wide as the header.
};

/// Splits decoded text at commas, semicolons, tabs or bars. The header is the first line with a cell that
/// `is_key_column` accepts; titles above it, empty rows and # comments are skipped. Cells are unquoted and
/// trimmed. Throws bad_input with `origin`, the line and the cause.
CsvTable parse_csv(std::string_view text, const std::string& origin,
                   const std::function<bool(std::string_view)>& is_key_column);

}  // namespace kf
