// Reads rows straight from SQLite's leaf pages (sqlite.org/fileformat2.html, sections 1.6 and 2.1). SQLite's
// own recovery extension is not in the library that distributions ship.
#include "archive/salvage.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <fstream>
#include <ranges>

#include "archive/schema.hpp"
#include "archive/wal.hpp"

namespace kf {
namespace {

/// A database's pages, as its write-ahead log leaves them.
class Pages {
 public:
  explicit Pages(const fs::path& path)
      : file_(path, std::ios::binary),
        log_(path.string() + "-wal", std::ios::binary),
        frames_(read_wal(path).frames) {
    for (const WalFrame& frame : frames_) newest_[frame.page] = frame.offset;
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(path, error);
    count_ = error ? 0 : bytes / page_bytes;
  }

  /// Empty if it is missing.
  std::string at(std::uint64_t number) {
    const auto logged = newest_.find(number);
    if (logged != newest_.end()) return read_at(log_, logged->second);
    return number == 0 ? "" : read_at(file_, (number - 1) * page_bytes);
  }

  /// Every version of every page, the newest first. An older one may hold rows whose newer page is lost.
  void visit(const std::function<void(std::string_view page, bool is_current)>& take) {
    for (const WalFrame& frame : frames_ | std::views::reverse)
      take(read_at(log_, frame.offset), newest_[frame.page] == frame.offset);
    for (std::uint64_t number = 1; number <= count_; ++number)
      take(read_at(file_, (number - 1) * page_bytes), !newest_.contains(number));
  }

 private:
  static std::string read_at(std::ifstream& file, std::size_t offset) {
    std::string page(page_bytes, '\0');
    file.clear();
    return file.seekg(static_cast<std::streamoff>(offset)).read(page.data(), std::ssize(page)) ? page : "";
  }

  std::ifstream file_;
  std::ifstream log_;
  std::vector<WalFrame> frames_;
  std::map<std::uint64_t, std::size_t> newest_;
  std::uint64_t count_ = 0;
};

/// Reads bytes that may be anything. Past their end it gives nothing, and remembers that.
struct ByteCursor {
  std::string_view rest;
  bool is_overrun = false;

  std::string_view take(std::uint64_t count) {
    is_overrun |= count > rest.size();
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int index = 0; index < 8; ++index) {
      const std::uint64_t byte = big_endian(take(1));
      value = value << 7 | (byte & 0x7f);
      if (byte < 0x80) return value;
    }
    return value << 8 | big_endian(take(1));
  }
};

/// A cell's record, with what overflowed to other pages. Empty if a part is lost.
std::string read_payload(ByteCursor cell, std::uint64_t bytes, Pages& pages) {
  constexpr std::size_t most_local = page_bytes - 35;
  constexpr std::size_t least_local = ((page_bytes - 12) * 32 / 255) - 23;
  constexpr std::size_t per_overflow_page = page_bytes - 4;
  constexpr std::size_t plausible_bytes = std::size_t{64} << 20;
  if (bytes > plausible_bytes) return {};
  const std::size_t fitted =
      bytes <= most_local ? bytes : least_local + ((bytes - least_local) % per_overflow_page);
  std::string payload(cell.take(fitted <= most_local ? fitted : least_local));
  std::uint64_t next = payload.size() < bytes ? big_endian(cell.take(4)) : 0;
  while (!cell.is_overrun && payload.size() < bytes) {
    const std::string page = pages.at(next);
    if (page.empty()) return {};
    next = big_endian(page.substr(0, 4));
    payload.append(page, 4, bytes - payload.size());
  }
  return cell.is_overrun || next != 0 ? "" : payload;
}

/// Appends a record's values, and returns their types as Table spells them. Empty if it is malformed.
std::string decode_record(std::string_view payload, std::vector<Database::Parameter>& values) {
  ByteCursor body{payload};
  const std::uint64_t header_bytes = body.varint();
  ByteCursor header{body.take(header_bytes - (payload.size() - body.rest.size()))};
  std::string types;
  while (!header.rest.empty()) {
    const std::uint64_t type = header.varint();
    if (type >= 12) {
      const std::string_view bytes = body.take((type - 12) / 2);
      values.push_back(type % 2 == 1 ? Database::Parameter(bytes) : Database::Bytes{bytes});
    } else if (type == 7) {
      values.emplace_back(std::bit_cast<double>(big_endian(body.take(8))));
    } else if (type == 8 || type == 9) {
      values.emplace_back(static_cast<std::int64_t>(type - 8));
    } else if (type >= 1 && type <= 6) {
      constexpr std::array widths{1, 2, 3, 4, 6, 8};
      const int spare_bits = 64 - (8 * widths.at(type - 1));
      values.emplace_back(
          static_cast<std::int64_t>(big_endian(body.take(widths.at(type - 1))) << spare_bits) >> spare_bits);
    } else {
      return {};
    }
    types += type < 12 ? 'n' : "bt"[type % 2];
  }
  return header.is_overrun || body.is_overrun || !body.rest.empty() ? "" : types;
}

/// Takes the row's id and then its values, and inserts them if they are sound.
std::string insertion_into(const Table& table) {
  std::string marks = "?";
  for (std::size_t column = 0; column < table.types.size(); ++column) marks += ", ?";
  return fmt::format(
      "WITH found (id, {1}) AS (VALUES ({2})) INSERT OR IGNORE INTO {0} (rowid, {1}) SELECT * FROM found "
      "WHERE {3}",
      table.name, table.columns, marks, table.is_sound);
}

}  // namespace

std::unique_ptr<Database> salvage(const fs::path& path) {
  auto rescued = std::make_unique<Database>("");
  upgrade_schema(*rescued, {});
  std::vector<std::pair<Table, std::string>> insertions;
  for (const Table& table : archive_tables()) {
    // Nothing would show the damage in a binary, which is cheap to make again.
    if (table.name != "builds") insertions.emplace_back(table, insertion_into(table));
  }
  Pages pages(path);
  const auto take_cell = [&](ByteCursor cell, bool is_current) {
    const std::uint64_t bytes = cell.varint();
    std::vector<Database::Parameter> values{static_cast<std::int64_t>(cell.varint())};
    const std::string payload = read_payload(cell, bytes, pages);
    const std::string types = decode_record(payload, values);
    for (const auto& [table, insertion] : insertions) {
      if (table.types == types && (is_current || table.name != "winners")) rescued->run(insertion, values);
    }
  };
  rescued->transact([&] {
    pages.visit([&](std::string_view page, bool is_current) {
      constexpr char table_leaf = 0x0d;
      if (!page.starts_with(table_leaf)) return;
      ByteCursor pointers{page.substr(8, 2 * big_endian(page.substr(3, 2)))};
      while (!pointers.rest.empty()) {
        const std::uint64_t offset = big_endian(pointers.take(2));
        if (offset < page.size()) take_cell({page.substr(offset)}, is_current);
      }
    });
  });
  return rescued;
}

std::string describe_lost_searches(Database& rescued) {
  const std::int64_t count =
      rescued.integer("SELECT count(*) FROM checks WHERE check_key NOT IN (SELECT check_key FROM searches)");
  if (count == 0) return {};
  return fmt::format(
      ". For {} of them the record of their task is lost, so they are listed only once it has been run again",
      count);
}

}  // namespace kf
