#include "search/measured/space_file.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "search/measured/csv.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

constexpr std::size_t max_space_file_bytes = std::size_t{1} << 30;

/// Microseconds for each unit of a column named like time_ms or "Time (us)". Empty for any other column.
std::optional<double> time_unit_us(std::string_view heading) {
  std::string letters = to_lower(heading);
  std::erase_if(letters, [](unsigned char letter) { return std::ispunct(letter) != 0 || letter == ' '; });
  if (letters == "timems") return 1e3;
  if (letters == "timeus" || letters == "timeµs") return 1;
  if (letters == "timens") return 1e-3;
  if (letters == "times" && heading.size() > letters.size()) return 1e6;
  return std::nullopt;
}

/// Takes a decimal point or a decimal comma.
std::optional<double> parse_decimal(std::string text) {
  if (text.starts_with('+')) text.erase(0, 1);
  std::ranges::replace(text, ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

KnobValue parse_knob_cell(const std::string& cell) {
  if (const std::optional<double> number = parse_decimal(cell)) {
    constexpr double exact_integers = 0x1p53;
    if (*number == std::trunc(*number) && std::abs(*number) <= exact_integers) {
      return static_cast<std::int64_t>(*number);
    }
    return *number;
  }
  const std::string word = to_lower(cell);
  if (word == "true" || word == "false") return std::int64_t{word == "true"};
  return cell;
}

/// Whether the one mark in a number, as in 1,024, stands where a thousands separator would.
bool may_group_thousands(const std::string& number, std::size_t mark) {
  return mark >= 1 && mark <= 3 && number.size() == mark + 4 && number.front() != '0';
}

class SpaceReader {
 public:
  explicit SpaceReader(const std::filesystem::path& path) : origin_(path.string()) {
    const std::string text = read_text(path, max_space_file_bytes);
    if (trim(text).empty()) fail(1, "the file is empty; expected a header with the knobs and time_ms");
    table_ = parse_csv(text, origin_, [](std::string_view cell) { return time_unit_us(cell).has_value(); });
    if (table_.header.cells.empty()) fail(1, "no time_ms column; the header names each knob, then time_ms");
    if (table_.rows.empty()) fail(table_.header.line, "no rows follow the header");
  }

  MeasuredSpace read(std::vector<std::string>* left_out) && {
    rows_.resize(table_.rows.size());
    const std::set<std::size_t> extras = extra_columns();
    std::set<std::string> seen;
    for (const std::size_t column : columns_by_name()) {
      const std::string& heading = table_.header.cells[column];
      if (heading.empty()) {
        require_ignorable(column);
        continue;
      }
      if (extras.contains(column)) {
        if (left_out != nullptr) left_out->push_back(heading);
        continue;
      }
      const std::optional<double> unit_us = time_unit_us(heading);
      if (!seen.insert(unit_us ? "time_ms" : heading).second) {
        fail(table_.header.line,
             fmt::format("the column \"{}\" repeats an earlier one", abbreviate(heading)));
      }
      require_clear_numbers(column);
      unit_us ? read_times(column, *unit_us) : read_knob(column);
    }
    require_distinct_points();
    return {std::move(knobs_), std::move(rows_)};
  }

 private:
  [[noreturn]] void fail(std::size_t line, const std::string& cause) const {
    fail_input("{}: line {}: {}", origin_, line, cause);
  }

  [[noreturn]] void fail_cell(const CsvRow& row, std::size_t column, std::string_view cause) const {
    fail(row.line, fmt::format("{} is \"{}\", {}", abbreviate(table_.header.cells[column]),
                               abbreviate(row.cells[column]), cause));
  }

  /// In this order, a seed gives the same search however the columns were arranged.
  std::vector<std::size_t> columns_by_name() const {
    std::vector<std::size_t> columns(table_.header.cells.size());
    std::iota(columns.begin(), columns.end(), 0U);
    std::ranges::sort(columns, {}, [&](std::size_t column) { return table_.header.cells[column]; });
    return columns;
  }

  bool is_named_as_extra(std::size_t column) const {
    return is_one_of(to_lower(table_.header.cells[column]),
                     {"id", "note", "notes", "comment", "comments", "remark", "remarks", "status", "error",
                      "date", "timestamp", "gflops", "speedup"});
  }

  /// Whether the column looks like a remark, a row number or another measurement.
  bool looks_extra(std::size_t column) const {
    if (is_named_as_extra(column) || is_one_of(to_lower(table_.header.cells[column]), {"index", "row"}))
      return true;
    std::set<std::string_view> values;
    std::size_t filled = 0;
    for (const CsvRow& row : table_.rows) {
      values.insert(row.cells[column]);
      filled += row.cells[column].empty() ? 0 : 1;
    }
    constexpr std::size_t few_values = 16;
    return 2 * filled < table_.rows.size() || (values.size() > few_values && 2 * values.size() > filled);
  }

  /// The columns that look extra, if the rest tell every row apart; otherwise those that are named so.
  std::set<std::size_t> extra_columns() const {
    std::set<std::size_t> extras;
    std::vector<std::size_t> knobs;
    for (std::size_t column = 0; column < table_.header.cells.size(); ++column) {
      if (table_.header.cells[column].empty() || time_unit_us(table_.header.cells[column])) continue;
      if (looks_extra(column)) {
        extras.insert(column);
      } else {
        knobs.push_back(column);
      }
    }
    if (extras.empty() || knobs.empty()) return {};
    std::set<std::vector<std::string_view>> points;
    for (const CsvRow& row : table_.rows) {
      std::vector<std::string_view> point;
      point.reserve(knobs.size());
      for (const std::size_t column : knobs) point.emplace_back(row.cells[column]);
      if (points.insert(std::move(point)).second) continue;
      std::erase_if(extras, [&](std::size_t column) { return !is_named_as_extra(column); });
      break;
    }
    return extras;
  }

  /// A knob may mix words and numbers. But beside other knobs a value recurs, so a lone word is a damaged
  /// cell.
  void require_no_stray_word(std::size_t column) const {
    if (table_.header.cells.size() < 3 || table_.rows.size() < 3) return;
    const auto has_word = [&](const CsvRow& row) {
      return std::holds_alternative<std::string>(parse_knob_cell(row.cells[column]));
    };
    if (std::ranges::count_if(table_.rows, has_word) != 1) return;
    fail_cell(*std::ranges::find_if(table_.rows, has_word), column, "but a number on every other line");
  }

  /// A column may go without a name if it is a margin, or the row numbers that pandas and R write first.
  void require_ignorable(std::size_t column) const {
    std::set<std::string> values;
    for (const CsvRow& row : table_.rows) values.insert(row.cells[column]);
    if (values == std::set<std::string>{""} || (column == 0 && values.size() == table_.rows.size())) return;
    fail(table_.header.line, fmt::format("column {} has no name", column + 1));
  }

  /// Refuses a column in which "1,024" might be a thousand times what it seems beside "512".
  void require_clear_numbers(std::size_t column) const {
    std::map<char, const CsvRow*> doubtful;
    std::set<char> decimal_marks;
    if (table_.delimiter != ';') decimal_marks.insert('.');
    bool has_plain = false;
    for (const CsvRow& row : table_.rows) {
      const std::string& cell = row.cells[column];
      if (!parse_decimal(cell)) continue;
      const std::size_t mark = cell.find_first_of(",.");
      if (mark == std::string::npos) {
        has_plain = true;
      } else if (may_group_thousands(cell, mark)) {
        doubtful.try_emplace(cell[mark], &row);
      } else {
        decimal_marks.insert(cell[mark]);
      }
    }
    for (const auto& [mark, row] : doubtful) {
      const auto has_other_mark = [&, other = mark == ',' ? '.' : ','](const CsvRow& each) {
        return each.cells[column].find(other) != std::string::npos;
      };
      if (!decimal_marks.contains(mark) && (has_plain || std::ranges::any_of(table_.rows, has_other_mark))) {
        fail_cell(*row, column, "which may hold decimals or thousands; save it without thousands separators");
      }
    }
  }

  void read_times(std::size_t column, double unit_us) {
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const CsvRow& row = table_.rows[index];
      if (row.cells[column].empty()) continue;
      const std::optional<double> time = parse_decimal(row.cells[column]);
      if (!time || !std::isnormal(*time * unit_us) || *time < 0) {
        fail_cell(row, column, "not a positive number; leave it empty for a point that failed");
      }
      rows_[index].time_us = *time * unit_us;
    }
  }

  void read_knob(std::size_t column) {
    Knob& knob = knobs_.emplace_back(Knob{.name = table_.header.cells[column]});
    std::map<KnobValue, std::uint32_t> index_of;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const CsvRow& row = table_.rows[index];
      if (row.cells[column].empty()) fail_cell(row, column, "but every knob needs a value");
      const auto [entry, is_new] = index_of.try_emplace(parse_knob_cell(row.cells[column]), index_of.size());
      if (is_new) knob.values.push_back(entry->first);
      rows_[index].point.push_back(entry->second);
    }
    require_no_stray_word(column);
  }

  void require_distinct_points() const {
    std::unordered_map<Point, std::size_t, PointHash> line_of;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const std::size_t line = table_.rows[index].line;
      const auto [first, is_new] = line_of.try_emplace(rows_[index].point, line);
      if (!is_new)
        fail(line, fmt::format("duplicate of the knob values on line {}; keep one", first->second));
    }
  }

  std::string origin_;
  CsvTable table_;
  std::vector<Knob> knobs_;
  std::vector<Observation> rows_;
};

}  // namespace

MeasuredSpace read_space_file(const std::filesystem::path& path, std::vector<std::string>* left_out) {
  return SpaceReader(path).read(left_out);
}

}  // namespace kf
