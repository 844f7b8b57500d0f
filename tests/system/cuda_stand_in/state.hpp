#pragma once

#include <memory>
#include <mutex>

#include "ptx.hpp"

namespace stand_in {

inline constexpr Word memory_bytes = 64 << 20;
inline constexpr Word default_shared_bytes = 48 << 10;
inline constexpr Word most_shared_bytes = 64 << 10;
inline constexpr Word most_image_extent = 16384;

/// A device with its primary context, which is the only one.
struct Context {
  int ordinal = 0;
  int users = 0;
  std::optional<Error> fault;  ///< Every call gives this until the last user releases the context.
  Word used_bytes = 0;
  std::vector<char> shared = std::vector<char>(most_shared_bytes);  ///< Every block uses this, and none clears it.
};

/// The objects of one kind that are alive. No handle is given twice, so a stale one is always noticed.
template <class Value>
struct Handles {
  struct Entry {
    Context* context = nullptr;
    Value value;
  };

  Entry& at(Word handle) {
    require(entries.contains(handle), Error::invalid_handle);
    return entries.at(handle);
  }

  std::map<Word, Entry> entries;
};

struct Allocation {
  std::unique_ptr<char[]> storage;
  Region region;
  bool is_on_host = false;
};

struct Function {
  Kernel kernel;
  Word most_dynamic_bytes = 0;
};

struct LoadedModule {
  std::map<std::string, Word> functions;
  std::map<std::string, Region> variables;
};

/// Everything that the driver knows. A command is complete when its call returns, so a stream holds nothing.
struct Driver {
  template <class Value>
  Word add(Handles<Value>& handles, Context& context, Value value) {
    handles.entries[last_handle += 16] = {&context, std::move(value)};
    return last_handle;
  }

  /// The thread's current context, or that of a stream. These throw the context's fault.
  static Context& current();
  Context& context_of(Word stream);

  Region allocate(Word bytes, bool is_on_host);
  void free(Word start);
  Handles<Allocation>::Entry* allocation_at(Word address);

  std::mutex mutex;
  std::vector<std::unique_ptr<Context>> contexts;  ///< It is empty before cuInit.
  Handles<Allocation> allocations;                 ///< By their first address.
  Handles<Image> images;
  Handles<std::pair<Word, cltune::cuda::Sampling>> image_objects;
  Handles<LoadedModule> modules;
  Handles<Function> functions;
  Handles<unsigned> streams;
  Handles<std::optional<Word>> events;  ///< When each was recorded.
  Word last_handle = Word{0x24} << 40;
  Word next_address = Word{0x20} << 40;  ///< The host has nothing there, so it crashes if it reads a device's memory.
  Word now_ns = 0;                       ///< The simulated clock.
};

/// It is never destroyed, since an application may call the driver as it exits.
inline Driver& driver() {
  static auto* const only = new Driver;
  return *only;
}

/// Runs the body of an exported function, and gives its error code.
template <class Body>
int call(Body body) try {
  const std::lock_guard lock(driver().mutex);
  require(!driver().contexts.empty(), Error::not_initialized);
  body(driver());
  return 0;
} catch (const Error& error) {
  return static_cast<int>(error);
}

inline Context& healthy(Context* context) {
  require(context != nullptr && context->users > 0, Error::invalid_context);
  if (context->fault) throw Error{*context->fault};
  return *context;
}

}  // namespace stand_in
