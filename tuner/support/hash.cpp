#include "support/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace cltune {

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Fingerprint& Fingerprint::add(std::string_view field) {
  fields_ += std::to_string(field.size());
  fields_ += ':';
  fields_ += field;
  return *this;
}

}  // namespace cltune
