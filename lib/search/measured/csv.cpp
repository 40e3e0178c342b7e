#include "search/measured/csv.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kf {
namespace {

class RowReader {
 public:
  RowReader(std::string_view text, char delimiter, std::size_t line)
      : rest_(text), delimiter_(delimiter), line_(line) {}

  bool at_end() const { return rest_.empty(); }
  std::size_t line() const { return line_; }

  /// Empty if the row's quotes are broken.
  std::optional<CsvRow> read_row() {
    CsvRow row{.line = line_};
    do {
      std::optional<std::string> cell = read_cell();
      if (!cell) return std::nullopt;
      row.cells.emplace_back(trim(*cell));
    } while (skip(delimiter_));
    if (!at_end() && !skip('\n')) return std::nullopt;
    line_ += 1 + quoted_lines_;
    quoted_lines_ = 0;
    return row;
  }

  bool skip_comment() {
    if (!rest_.starts_with('#')) return false;
    take(rest_.find('\n'));
    line_ += skip('\n') ? 1 : 0;
    return true;
  }

 private:
  std::optional<std::string> read_cell() {
    take(rest_.find_first_not_of(' '));
    if (!skip('"')) return std::string(take(rest_.find_first_of(std::string{delimiter_, '\n'})));
    std::string cell;
    while (true) {
      cell += take(rest_.find('"'));
      if (!skip('"')) return std::nullopt;
      if (!skip('"')) break;
      cell += '"';
    }
    quoted_lines_ += std::ranges::count(cell, '\n');
    take(rest_.find_first_not_of(' '));
    return cell;
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip(char letter) { return rest_.starts_with(letter) && !take(1).empty(); }

  std::string_view rest_;
  char delimiter_;
  std::size_t line_;
  std::size_t quoted_lines_ = 0;
};

bool is_blank(const std::string& cell) {
  return cell.empty();
}

/// Leaves `text` at the line after the header.
CsvTable find_header(std::string_view& text, const std::function<bool(std::string_view)>& is_key_column) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with('#')) continue;
    for (const char delimiter : {',', ';', '\t', '|'}) {
      std::optional<CsvRow> row = RowReader(line, delimiter, number).read_row();
      if (row && std::ranges::any_of(row->cells, is_key_column)) {
        while (row->cells.back().empty()) row->cells.pop_back();
        return {.delimiter = delimiter, .header = std::move(*row)};
      }
    }
  }
  return {};
}

}  // namespace

CsvTable parse_csv(std::string_view text, const std::string& origin,
                   const std::function<bool(std::string_view)>& is_key_column) {
  CsvTable table = find_header(text, is_key_column);
  const std::size_t width = table.header.cells.size();
  RowReader reader(text, table.delimiter, table.header.line + 1);
  while (!reader.at_end()) {
    if (reader.skip_comment()) continue;
    std::optional<CsvRow> row = reader.read_row();
    if (!row) {
      fail_input("{}: line {}: a quote is never closed, or text follows its end", origin, reader.line());
    }
    if (std::ranges::all_of(row->cells, is_blank)) continue;
    while (row->cells.size() > width && row->cells.back().empty()) row->cells.pop_back();
    if (row->cells.size() != width) {
      fail_input("{}: line {}: expected {} fields, as in the header on line {}, but found {}", origin,
                 row->line, width, table.header.line, row->cells.size());
    }
    table.rows.push_back(std::move(*row));
  }
  return table;
}

}  // namespace kf
