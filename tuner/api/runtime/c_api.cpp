#include <array>
#include <cstdio>
#include <utility>

#include "api/runtime/c_support.hpp"

struct cltune_database {
  cltune::Database results;
};

namespace cltune {
namespace {

// The buffer has a fixed size, so that reporting a failure cannot fail.
thread_local std::array<char, 4096> last_message{};

static_assert(CLTUNE_MATCH_EXACT == static_cast<int>(Match::exact) &&
              CLTUNE_MATCH_OTHER_DRIVER == static_cast<int>(Match::other_driver) &&
              CLTUNE_MATCH_NEAREST_SIZE == static_cast<int>(Match::nearest_size) &&
              CLTUNE_MATCH_SIMILAR_DEVICE == static_cast<int>(Match::similar_device) &&
              CLTUNE_MATCH_DEFAULT == static_cast<int>(Match::space_default));

cltune_type type_of(const Value& value) {
  if (std::holds_alternative<bool>(value)) return CLTUNE_TYPE_BOOL;
  if (std::holds_alternative<std::int64_t>(value)) return CLTUNE_TYPE_INT;
  return std::holds_alternative<double>(value) ? CLTUNE_TYPE_DOUBLE : CLTUNE_TYPE_STRING;
}

// The C view of a winner, and the owner of everything that the view points to.
class CWinner : public cltune_winner {
 public:
  explicit CWinner(Winner winner) : cltune_winner{}, winner_(std::move(winner)), time_ms_(winner_.time_ms()) {
    parameters_.reserve(winner_.parameters().size());
    for (const auto& [name, value] : winner_.parameters()) parameters_.push_back({name.c_str(), type_of(value)});
    sizes_.reserve(winner_.problem().size());
    for (const auto& [name, size] : winner_.problem()) sizes_.push_back({name.c_str(), size});
    for (const Step& step : winner_.steps()) {
      for (const auto& [position, bytes] : step.local_bytes) {
        local_arguments_.push_back({static_cast<std::uint32_t>(position), bytes});
      }
    }
    const cltune_local_argument* next = local_arguments_.data();
    for (const Step& step : winner_.steps()) {
      steps_.push_back({step.kernel.c_str(), static_cast<std::uint32_t>(step.global.size()), step.global.data(),
                        step.local.empty() ? nullptr : step.local.data(), next, step.local_bytes.size()});
      next += step.local_bytes.size();
    }

    static_cast<cltune_winner&>(*this) = {
        .match = static_cast<cltune_match>(winner_.match()),
        .parameters = parameters_.data(),
        .parameter_count = parameters_.size(),
        .source = winner_.source().c_str(),
        .options = winner_.options().c_str(),
        .steps = steps_.data(),
        .step_count = steps_.size(),
        .verified = winner_.verified(),
        .time_ms = time_ms_ ? &*time_ms_ : nullptr,
        .device = winner_.device().c_str(),
        .sizes = sizes_.data(),
        .size_count = sizes_.size(),
        .cache = winner_.cache() == CacheMode::cold ? CLTUNE_CACHE_COLD : CLTUNE_CACHE_WARM,
        .origin = winner_.origin().c_str(),
    };
  }

  CWinner(const CWinner&) = delete;
  CWinner& operator=(const CWinner&) = delete;

  const Winner& winner() const { return winner_; }

 private:
  Winner winner_;
  std::optional<double> time_ms_;
  std::vector<cltune_parameter> parameters_;
  std::vector<cltune_size> sizes_;
  std::vector<cltune_step> steps_;
  std::vector<cltune_local_argument> local_arguments_;  // Of all steps, one after another.
};

const Winner& given_winner(const cltune_winner* winner) {
  return static_cast<const CWinner*>(given(winner, "winner"))->winner();
}

std::vector<std::string> given_strings(const char* const* items, std::size_t count, const char* argument) {
  std::vector<std::string> strings;
  for (const char* item : given_array(items, count, argument)) {
    if (item == nullptr) throw InputError(std::string("an item of '") + argument + "' is null");
    strings.emplace_back(item);
  }
  return strings;
}

Problem given_problem(const cltune_size* sizes, std::size_t count) {
  Problem problem;
  for (const cltune_size& size : given_array(sizes, count, "sizes")) {
    if (size.name == nullptr) throw InputError("a name in 'sizes' is null");
    if (!problem.emplace(size.name, size.value).second) {
      throw InputError(std::string("the size '") + size.name + "' is given twice");
    }
  }
  return problem;
}

template <class Device>
cltune_code best(const cltune_database* database, const char* space, Device* device, const cltune_size* sizes,
                 std::size_t size_count, cltune_cache cache, const cltune_winner** winner) {
  return guarded([&] {
    *given(winner, "winner") = nullptr;
    const Database& results = given(database, "database")->results;
    auto found = results.best(given(space, "space"), given(device, "device"), given_problem(sizes, size_count),
                              given_cache(cache));
    if (!found) {
      throw NoMatch(std::string(space) +
                    ": no stored configuration is valid for this device and problem, or no space has that name; see "
                    "`cltune list`, or tune it with `cltune run`");
    }
    *winner = new_c_winner(std::move(*found));
  });
}

template <class T>
cltune_code get(const cltune_winner* winner, const char* name, T* value) {
  return guarded([&] { *given(value, "value") = given_winner(winner).get<T>(given(name, "name")); });
}

}  // namespace

cltune_code fail(cltune_code code, const char* message) noexcept {
  std::snprintf(last_message.data(), last_message.size(), "%s", message);
  return code;
}

std::optional<CacheMode> given_cache(cltune_cache cache) {
  switch (cache) {
    case CLTUNE_CACHE_ANY: return std::nullopt;
    case CLTUNE_CACHE_COLD: return CacheMode::cold;
    case CLTUNE_CACHE_WARM: return CacheMode::warm;
  }
  throw InputError("the argument 'cache' is none of CLTUNE_CACHE_ANY, CLTUNE_CACHE_COLD and CLTUNE_CACHE_WARM");
}

const cltune_winner* new_c_winner(Winner winner) { return new CWinner(std::move(winner)); }

}  // namespace cltune

using namespace cltune;

const char* cltune_error_message() { return last_message.data(); }

const char* cltune_match_name(cltune_match match) {
  return static_cast<unsigned>(match) <= CLTUNE_MATCH_DEFAULT ? to_string(static_cast<Match>(match)) : "unknown";
}

cltune_code cltune_open(const char* path, cltune_database** database) {
  return guarded([&] {
    *given(database, "database") = nullptr;
    *database = new cltune_database{path == nullptr ? Database() : Database(path)};
  });
}

cltune_code cltune_refresh(cltune_database* database) {
  return guarded([&] { given(database, "database")->results.refresh(); });
}

cltune_code cltune_ignore_imports(cltune_database* database) {
  return guarded([&] { given(database, "database")->results.ignore_imports(); });
}

void cltune_close(cltune_database* database) { delete database; }

cltune_code cltune_best(const cltune_database* database, const char* space, _cl_device_id* device,
                        const cltune_size* sizes, size_t size_count, cltune_cache cache, const cltune_winner** winner) {
  return best(database, space, device, sizes, size_count, cache, winner);
}

cltune_code cltune_best_by_name(const cltune_database* database, const char* space, const char* device,
                                const cltune_size* sizes, size_t size_count, cltune_cache cache,
                                const cltune_winner** winner) {
  return best(database, space, device, sizes, size_count, cache, winner);
}

void cltune_free_winner(const cltune_winner* winner) { delete static_cast<const CWinner*>(winner); }

cltune_code cltune_get_bool(const cltune_winner* winner, const char* name, bool* value) {
  return get(winner, name, value);
}

cltune_code cltune_get_int(const cltune_winner* winner, const char* name, int64_t* value) {
  return get(winner, name, value);
}

cltune_code cltune_get_double(const cltune_winner* winner, const char* name, double* value) {
  return get(winner, name, value);
}

cltune_code cltune_get_string(const cltune_winner* winner, const char* name, const char** value) {
  return guarded([&] {
    const Winner& source = given_winner(winner);
    source.get<std::string>(given(name, "name"));  // Only checks the type: the returned copy would dangle.
    *given(value, "value") = std::get<std::string>(source.parameters().at(name)).c_str();
  });
}

cltune_code cltune_finished(const cltune_winner* winner, bool* finished) {
  return guarded([&] { *given(finished, "finished") = given_winner(winner).finished(); });
}

cltune_code cltune_buffer_bytes(const cltune_winner* winner, const char* name, size_t* bytes) {
  return guarded([&] { *given(bytes, "bytes") = given_winner(winner).buffer_bytes(given(name, "name")); });
}

cltune_code cltune_matches_source(const cltune_winner* winner, const char* text, bool* matches) {
  return guarded([&] { *given(matches, "matches") = given_winner(winner).matches_source(given(text, "text")); });
}

cltune_code cltune_matches_files(const cltune_winner* winner, const char* const* files, size_t file_count,
                                 const char* const* include_folders, size_t include_folder_count, bool* matches) {
  return guarded([&] {
    *given(matches, "matches") =
        given_winner(winner).matches_files(given_strings(files, file_count, "files"),
                                           given_strings(include_folders, include_folder_count, "include_folders"));
  });
}
