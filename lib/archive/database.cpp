#include "archive/database.hpp"

#include <sqlite3.h>

namespace kf {
namespace {

struct Binder {
  sqlite3_stmt* statement;
  int index;

  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
  // SQLite takes a null pointer for NULL, and an empty view may hold one.
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  int operator()(Database::Bytes bytes) const {
    return sqlite3_bind_blob64(statement, index, bytes.data.empty() ? "" : bytes.data.data(),
                               bytes.data.size(), SQLITE_STATIC);
  }
};

}  // namespace

std::int64_t Database::Row::integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::optional<double> Database::Row::real(int column) const {
  if (sqlite3_column_type(statement_, column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_double(statement_, column);
}

std::string Database::Row::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return bytes == nullptr ? std::string() : std::string(bytes, sqlite3_column_bytes(statement_, column));
}

Database::Database(const std::string& path) : connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
  connection_.reset(connection);
  check(status);
  constexpr int busy_limit_ms = 20000;
  sqlite3_busy_timeout(connection, busy_limit_ms);
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  throw DatabaseError(status == SQLITE_CORRUPT || status == SQLITE_NOTADB, sqlite3_errmsg(connection_.get()));
}

void Database::run(std::string_view sql, const std::vector<Parameter>& parameters,
                   const std::function<void(const Row&)>& on_row) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const Parameter& parameter : parameters) check(std::visit(Binder{statement, ++index}, parameter));
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    if (on_row) on_row(Row(statement));
  }
  check(status);
}

void Database::run_script(const char* sql) {
  check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

std::int64_t Database::integer(std::string_view sql) {
  std::int64_t value = 0;
  run(sql, {}, [&](const Row& row) { value = row.integer(0); });
  return value;
}

void Database::transact(const std::function<void()>& body) {
  run("BEGIN IMMEDIATE");
  try {
    body();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace kf
