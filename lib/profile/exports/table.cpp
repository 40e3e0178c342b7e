#include "profile/exports/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/lines.hpp"

namespace kf {
namespace {

ToolTable::Row split_cells(std::string_view line, char delimiter) {
  ToolTable::Row cells(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (is_quoted && line.substr(at, 2) == "\"\"") {
      cells.back() += line[++at];
    } else if (line[at] == '"') {
      is_quoted = !is_quoted;
    } else if (line[at] == delimiter && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[at];
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

/// Such as "12,5" or "1.234,56": a group of thousands has exactly three digits.
bool has_decimal_comma(std::string_view cell) {
  const std::size_t comma = cell.rfind(',');
  return comma != std::string_view::npos &&
         cell.find_first_not_of("0123456789.,") == std::string_view::npos &&
         cell.find('.', comma) == std::string_view::npos && cell.size() - comma != 4;
}

double prefix_scale(std::string_view unit) {
  static const std::map<char, double> prefixes{{'K', 1e3}, {'M', 1e6}, {'G', 1e9}, {'T', 1e12}};
  const bool has_prefix = unit.size() > 1 && prefixes.contains(unit[0]);
  return has_prefix ? prefixes.at(unit[0]) : 1;
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  static const std::map<std::string_view, double> units{
      {"ns", 1},     {"nsecond", 1}, {"nsec", 1},     {"us", 1e3}, {"usecond", 1e3},
      {"usec", 1e3}, {"μs", 1e3},    {"µs", 1e3},     {"ms", 1e6}, {"msecond", 1e6},
      {"msec", 1e6}, {"s", 1e9},     {"second", 1e9}, {"sec", 1e9}};
  return units.contains(unit) ? std::optional(units.at(unit)) : std::nullopt;
}

}  // namespace

ToolTable::ToolTable(std::string_view text, std::string_view key) {
  char delimiter = ',';
  for (const std::string_view line : nonblank_lines(text)) {
    if (!header.empty()) {
      if (line.starts_with("==")) continue;
      rows.push_back(split_cells(line, delimiter));
      has_decimal_commas_ |= std::ranges::any_of(rows.back(), has_decimal_comma);
      continue;
    }
    if (!mentions(line, key)) continue;
    delimiter =
        std::ranges::max({',', ';', '\t'}, {}, [&](char mark) { return std::ranges::count(line, mark); });
    header = split_cells(line, delimiter);
    if (header.size() < 2 || !column(key)) header.clear();
  }
}

std::optional<std::size_t> ToolTable::column(std::string_view name) const {
  const auto found =
      std::ranges::find_if(header, [&](const std::string& each) { return each.starts_with(name); });
  return found != header.end() ? std::optional<std::size_t>(found - header.begin()) : std::nullopt;
}

std::string_view ToolTable::cell(const Row& row, std::string_view name) const {
  const std::optional<std::size_t> index = column(name);
  return index && *index < row.size() ? std::string_view(row[*index]) : std::string_view();
}

std::optional<double> ToolTable::number(std::string_view text) const {
  std::string digits(text);
  const std::size_t dot = digits.rfind('.');
  const bool has_decimal_point =
      dot != std::string::npos && std::min(digits.find(',', dot), digits.size()) - dot != 4;
  std::erase(digits, has_decimal_commas_ && !has_decimal_point ? '.' : ',');
  std::ranges::replace(digits, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return error == std::errc() && *end == '\0' && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

double unit_scale(std::string_view unit) {
  const std::size_t slash = unit.find('/');
  const std::string_view above = unit.substr(0, slash);
  const double scale = nanoseconds_in(above).value_or(prefix_scale(above));
  // Rates are to the second.
  return slash == std::string_view::npos ? scale
                                         : scale * 1e9 / nanoseconds_in(unit.substr(slash + 1)).value_or(1e9);
}

}  // namespace kf
