#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kf {

/// A CSV table in the middle of a tool's other output. Its rows may be of any length.
class ToolTable {
 public:
  using Row = std::vector<std::string>;

  /// The header is the first line with a cell that starts with `key`. Without one, there are no rows.
  ToolTable(std::string_view text, std::string_view key);

  /// The first column whose name starts with `name`.
  std::optional<std::size_t> column(std::string_view name) const;
  /// Empty if there is no such cell.
  std::string_view cell(const Row& row, std::string_view name) const;
  /// Of a cell such as "1,234.5", or "1.234,5" where the table's numbers are written that way.
  std::optional<double> number(std::string_view text) const;

  Row header;
  std::vector<Row> rows;

 private:
  bool has_decimal_commas_ = false;
};

/// What turns a value in `unit`, such as "Mbyte/s" or "usecond", into bytes, nanoseconds or a plain count.
double unit_scale(std::string_view unit);

}  // namespace kf
