#pragma once

#include <new>
#include <span>

#include <cltune/runtime.h>
#include <cltune/runtime.hpp>

/// What the functions of the C interface share.
namespace cltune {

class NoMatch : public Error {
 public:
  using Error::Error;
};

/// Keeps the message for cltune_error_message(), and returns the code.
cltune_code fail(cltune_code code, const char* message) noexcept;

/// The caller frees it with cltune_free_winner().
const cltune_winner* new_c_winner(Winner winner);

std::optional<CacheMode> given_cache(cltune_cache cache);

/// The one place where exceptions become codes.
template <class Action>
cltune_code guarded(Action action) noexcept {
  try {
    action();
    return CLTUNE_OK;
  } catch (const NoMatch& error) {
    return fail(CLTUNE_NO_MATCH, error.what());
  } catch (const InputError& error) {
    return fail(CLTUNE_INPUT_ERROR, error.what());
  } catch (const DeviceError& error) {
    return fail(CLTUNE_DEVICE_ERROR, error.what());
  } catch (const DatabaseError& error) {
    return fail(CLTUNE_DATABASE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(CLTUNE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(CLTUNE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(CLTUNE_INTERNAL_ERROR, "an unknown exception was thrown");
  }
}

template <class T>
T* given(T* pointer, const char* argument) {
  if (pointer == nullptr) throw InputError(std::string("the argument '") + argument + "' is null");
  return pointer;
}

template <class T>
std::span<const T> given_array(const T* items, std::size_t count, const char* argument) {
  return count == 0 ? std::span<const T>() : std::span(given(items, argument), count);
}

}  // namespace cltune
