#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cltune/error.hpp>
#include <cltune/types.hpp>

#include "support/keywords.hpp"

struct sqlite3;
struct sqlite3_stmt;

/// A thin layer over SQLite. Every failure is a DatabaseError that names the file and says what to do.
namespace cltune::db {

using Id = std::int64_t;

class Connection;

/// A statement with its values bound, to be stepped through once.
class Rows {
 public:
  Rows(const Connection& connection, sqlite3_stmt* statement) : connection_(connection), statement_(statement) {}

  /// Moves to the next row. False after the last.
  bool next();

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  double real(int column) const;
  std::string text(int column) const;

  /// The same columns, with `nullopt` for NULL.
  auto optional_integer(int column) const { return is_null(column) ? std::nullopt : std::optional(integer(column)); }
  auto optional_real(int column) const { return is_null(column) ? std::nullopt : std::optional(real(column)); }
  auto optional_text(int column) const { return is_null(column) ? std::nullopt : std::optional(text(column)); }

  /// The columns of the present row from `first` on, to be bound to as many ?s of another statement.
  struct Rest {
    const Rows* rows;
    int first;
  };
  Rest from(int first) const { return {this, first}; }

  /// Steps through the remaining rows, and returns what `read` makes of each.
  template <class Read>
  auto collect(Read read) {
    std::vector<decltype(read(*this))> all;
    while (next()) all.push_back(read(*this));
    return all;
  }

 private:
  friend class Connection;

  struct Reset {
    void operator()(sqlite3_stmt* statement) const;
  };

  void bind(int index, std::int64_t value);
  void bind(int index, double value);
  void bind(int index, std::string_view value);
  void bind(int index, Rest values);

  template <std::integral T>
  void bind(int index, T value) {
    bind(index, static_cast<std::int64_t>(value));
  }

  template <class T>
  void bind(int index, const std::optional<T>& value) {
    if (value) bind(index, *value);
  }

  const Connection& connection_;
  std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

/// Called repeatedly while a connection waits for another process's lock. Returning false ends the wait with an error.
using KeepWaiting = bool (*)(const std::string& path, std::chrono::milliseconds waited);

/// Sets the KeepWaiting callback for the whole process. Call it before any other thread starts.
void watch_lock_waits(KeepWaiting keep_waiting);

/// How long a statement waits for another process's lock, unless it is told otherwise.
inline constexpr std::chrono::milliseconds usual_patience = std::chrono::minutes(1);

/// An open database. Only one thread may use it at a time.
class Connection {
 public:
  enum class Mode { read, write };

  /// Only Mode::write creates the file and its folders. It makes the database in the user's data folder private.
  Connection(const std::string& path, Mode mode);
  /// A writable database in memory that starts as a copy of `bytes`, or of another database. `path` is for messages.
  Connection(std::string path, std::string_view bytes);
  Connection(std::string path, Connection& original);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  const std::string& path() const { return path_; }

  /// Binds `values` to the statement's ?s. Statements are prepared once, so the same `sql` cannot be in use twice.
  template <class... Values>
  Rows query(std::string_view sql, const Values&... values) {
    Rows rows(*this, prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, values), ...);
    return rows;
  }

  /// Runs a statement to its end, and returns the first column of its first row, if it has one that is not NULL.
  template <class... Values>
  std::optional<std::int64_t> run(std::string_view sql, const Values&... values) {
    Rows rows = query(sql, values...);
    if (!rows.next()) return std::nullopt;
    const auto first = rows.optional_integer(0);
    while (rows.next()) {
    }
    return first;
  }

  /// Inserts a row that has `values` in `columns`, and returns its id.
  template <class... Values>
  Id insert(std::string_view table, std::string_view columns, const Values&... values) {
    run(insertion(table, columns), values...);
    return last_id();
  }

  /// The statement for that, to which a caller may add a clause.
  static std::string insertion(std::string_view table, std::string_view columns);

  /// Whether this is a copy of a file that has changed since.
  bool is_stale_copy() const;

  /// Differs after any other connection has changed the database. It takes no lock, so it is sure to be that of what a
  /// transaction sees only once the transaction has_read().
  using Version = std::array<std::int64_t, 2>;
  Version version();

  /// Whether the open transaction has read anything, and so holds its view of the database.
  bool has_read() const;

  void set_patience(std::chrono::milliseconds patience) { patience_ = patience; }

  /// Runs any number of statements.
  void run_script(const char* sql);

  /// Call this before a large write. It grows the page cache, so readers are locked out only after 256 MiB of changes.
  void expect_large_write() { run_script("PRAGMA cache_size = -262144"); }

  /// Grows the page cache to 64 MiB, which an application that only looks up winners should not pay for.
  void expect_large_read() { run_script("PRAGMA cache_size = -65536"); }

  /// Whether the last SQLite call failed because another connection holds a lock.
  bool found_locked() const;

  /// Throws DatabaseError for the last SQLite call's error.
  [[noreturn]] void fail() const;

  /// Throws DatabaseError for contents that no release of cltune writes.
  [[noreturn]] void damaged(std::string_view what) const;

  /// Returns `parse(text)` for a column's text. An InputError from `parse` means that the database is damaged.
  template <class Parse>
  auto parse_stored(Parse parse, const std::string& text) const {
    try {
      return parse(text);
    } catch (const InputError& error) {
      damaged(error.what());
    }
  }

  /// The same for a problem or a device's limits. Many rows repeat such a text, so each is parsed once.
  const Problem& parse_numbers(const std::string& text) const;

  /// The enumerator that a column's text names.
  template <class Enum>
  Enum parse_word(const std::string& word) const {
    const auto value = parse_keyword<Enum>(word);
    if (!value) damaged("it holds the unknown word '" + word + "'");
    return *value;
  }

 private:
  friend class Transaction;

  struct Close {
    void operator()(sqlite3* handle) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void open(const std::string& file, int flags);
  sqlite3_stmt* prepare(std::string_view sql);
  Id last_id() const;
  static int wait_for_lock(void* connection, int sleeps);

  std::string path_;
  std::unique_ptr<sqlite3, Close> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>> statements_;
  mutable std::map<std::string, Problem> numbers_;
  std::chrono::milliseconds patience_ = usual_patience;
  std::optional<std::filesystem::file_time_type> copied_from_;  // When that file had last changed.
};

/// Rolls back unless it is committed.
class Transaction {
 public:
  /// A write transaction takes the lock at once, since SQLite does not wait when it upgrades a read transaction.
  Transaction(Connection& connection, Connection::Mode mode);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() { connection_.run("COMMIT"); }

 private:
  Connection& connection_;
  sqlite3_stmt* rollback_;
};

}  // namespace cltune::db
