#pragma once

#include <string>
#include <vector>

#include "db/reader.hpp"
#include "lookup/stored_space.hpp"

/// Why a configuration that passed its checks still does not count as verified. Each function gives a sentence, or "".
namespace cltune {

/// For a configuration that is right at one problem, but gave a wrong output at another on the same device, where the
/// space allows it too. That can be a race as well as a missing constraint.
std::string doubt_about(const db::Reader& reader, const Space& space, const DeviceInfo& device, db::Id configuration);

/// For a configuration that is asked for at another value of a size that its trials left as it was.
std::string doubt_about_small_sizes(const db::Reader& reader, db::Id configuration, const Problem& tuned,
                                    const Problem& asked);

/// Once a finalist has failed at an awkward problem that the space still allows, only the configurations that passed
/// such a trial count as verified at sizes where they were not measured.
class SizeDoubts {
 public:
  /// `reader` must outlive this object.
  SizeDoubts(const db::Reader& reader, const StoredSpace& stored);

  bool any() const { return !failures_.empty(); }

  /// `configuration` is absent for a default that was never measured.
  std::string about(std::optional<db::Id> configuration) const;

  /// The failed launches at awkward problems that the space still allows.
  const std::vector<db::SizeTrial>& failures() const { return failures_; }

 private:
  const db::Reader& reader_;
  std::vector<db::SizeTrial> failures_;
};

}  // namespace cltune
