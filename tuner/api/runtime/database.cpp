#include <algorithm>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include <cltune/runtime.hpp>

#include "api/runtime/winner_data.hpp"
#include "lookup/imports.hpp"
#include "opencl/query.hpp"
#include "platform/files.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

// Bounds the cache of answers, for an application that keeps asking about new sizes.
constexpr std::size_t most_answers = 2048;

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};  // NOLINT(bugprone-sizeof-expression)
}

// The key of a look-up in the cache of answers. `kind` says whether `device` holds a handle's bytes or a name.
const std::string& cache_key(std::string_view space, char kind, std::string_view device, const Problem& problem,
                             std::optional<CacheMode> cache) {
  thread_local std::string key;
  key.clear();
  const auto add = [](std::string_view field) { key.append(bytes_of(field.size())).append(field); };
  key += kind;
  key += static_cast<char>(cache ? 1 + static_cast<int>(*cache) : 0);
  add(space);
  add(device);
  for (const auto& [name, size] : problem) {
    add(name);
    key.append(bytes_of(size));
  }
  return key;
}

}  // namespace

class Database::State {
 public:
  State(std::string path, bool must_exist) : path_(std::move(path)), must_exist_(must_exist) { refresh(); }

  void refresh() {
    auto connection = db::open_to_read(path_);
    if (!connection && must_exist_ && !is_file(path_)) {
      throw DatabaseError(path_ + ": no such database; make one with `cltune run SPACE --db FILE`");
    }
    const std::scoped_lock lock(connection_mutex_, answers_mutex_);
    connection_ = std::move(connection);
    spaces_.clear();
    answers_.clear();
  }

  void ignore_imports() {
    const std::scoped_lock lock(connection_mutex_, answers_mutex_);
    with_imports_ = false;
    spaces_.clear();
    answers_.clear();
  }

  // `identify(reader, space, query)` fills in the query's device.
  template <class Identify>
  std::optional<Winner> best(const std::string& key, std::string_view space, const Problem& sizes,
                             std::optional<CacheMode> cache, std::optional<Language> language, Identify identify) {
    {
      const std::shared_lock lock(answers_mutex_);
      if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
    }
    // Reading the database takes a separate lock, so threads with cached answers do not wait for the disk.
    const std::lock_guard reading(connection_mutex_);
    std::optional<Winner> winner;
    if (connection_) {
      const db::Transaction one_view(*connection_, db::Connection::Mode::read);
      const db::Reader reader(*connection_);
      if (const Revisions* revisions = space_named(reader, std::string(space), language)) {
        check_sizes(*revisions, sizes, std::string(space));
        Query query{.problem = sizes, .cache = cache};
        identify(reader, *revisions->front(), query);
        if (auto answer = look_up(reader, *revisions, query)) winner = make_winner(std::move(*answer));
      }
    }
    const std::lock_guard lock(answers_mutex_);
    if (answers_.size() >= most_answers) answers_.clear();
    answers_.emplace(key, winner);
    return winner;
  }

 private:
  // The stored programs are parsed once. A revision that was deleted since has an id that nothing else will get.
  const Revisions* space_named(const db::Reader& reader, const std::string& name, std::optional<Language> language) {
    if (const auto known = spaces_.find({name, language}); known != spaces_.end()) return &known->second;
    Revisions revisions = find_revisions(reader, name);
    if (language) revisions = in_language(reader, std::move(revisions), *language);
    if (!with_imports_) revisions = without_imports(std::move(revisions));
    return revisions.empty() ? nullptr : &(spaces_[{name, language}] = std::move(revisions));
  }

  const std::string path_;
  const bool must_exist_;

  std::mutex connection_mutex_;
  std::unique_ptr<db::Connection> connection_;
  std::map<std::pair<std::string, std::optional<Language>>, Revisions> spaces_;
  bool with_imports_ = true;

  std::shared_mutex answers_mutex_;
  std::unordered_map<std::string, std::optional<Winner>> answers_;
};

Database::Database() : state_(std::make_unique<State>(db::default_path(), false)) {}
Database::Database(const std::string& path) : state_(std::make_unique<State>(path, true)) {}
Database::Database(Database&&) noexcept = default;
Database& Database::operator=(Database&&) noexcept = default;
Database::~Database() = default;

void Database::ignore_imports() { state_->ignore_imports(); }
void Database::refresh() { state_->refresh(); }

std::optional<Winner> Database::best(std::string_view space, _cl_device_id* device, const Problem& problem,
                                     std::optional<CacheMode> cache) const {
  return state_->best(
      cache_key(space, 'h', bytes_of(device), problem, cache), space, problem, cache, Language::opencl,
      [&](const db::Reader&, const StoredSpace&, Query& query) { query.device = query_device(device); });
}

std::optional<Winner> Database::best(std::string_view space, std::string_view device, const Problem& problem,
                                     std::optional<CacheMode> cache) const {
  return state_->best(
      cache_key(space, 'n', device, problem, cache), space, problem, cache, std::nullopt,
      [&](const db::Reader& reader, const StoredSpace& stored, Query& query) {
        if (trim(device).empty()) throw InputError("the device's name is empty");
        // Match whole names only, or an untuned "RTX 4070" would get an exact match from a tuned "RTX
        // 4070 Ti".
        const auto language = language_of(stored);
        const bool is_known = is_stored_device(reader, device, language);
        set_device(query, is_known ? select_stored_device(reader, stored.id, device, language) : std::nullopt, device);
      });
}

}  // namespace cltune
