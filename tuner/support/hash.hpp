#pragma once

#include <string>
#include <string_view>

namespace cltune {

/// The XXH3 128-bit hash of `bytes`, as 32 hexadecimal digits. Databases store these, so it must never change.
std::string digest(std::string_view bytes);

/// Collects fields into one digest. Each is framed by its length, so ("ab", "c") and ("a", "bc") differ.
class Fingerprint {
 public:
  Fingerprint& add(std::string_view field);
  std::string digest() const { return cltune::digest(fields_); }

 private:
  std::string fields_;
};

}  // namespace cltune
