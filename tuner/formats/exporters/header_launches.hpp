#pragma once

#include <tuple>

#include "formats/exporters/c_plan.hpp"
#include "formats/exporters/c_text.hpp"
#include "lookup/shipping.hpp"

namespace cltune::formats {

/// The tables and functions with which an exported header finds a launch at any size.
class HeaderLaunches {
 public:
  /// `shipped` is not empty. All arguments must outlive this object.
  HeaderLaunches(const db::Reader& reader, const StoredSpace& stored, const std::vector<ShippedCandidates>& shipped,
                 const std::string& prefix);

  const std::vector<Parameters>& configurations() const { return configurations_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Sets the placeholders of launches.h.in.
  void fill(const std::vector<Field>& fields, Placeholders& placeholders) const;

 private:
  void add_all(const std::vector<ShippedCandidates>& shipped);
  void add_default(const StoredTuning& tuning);
  std::size_t variant(const StoredTuning& tuning, const Parameters& parameters);
  std::size_t add_variant(const Problem& problem, const DeviceInfo& device, const Parameters& parameters,
                          bool knows_limits);

  const db::Reader& reader_;
  const StoredSpace& stored_;
  CPlanSettings settings_;
  std::vector<Parameters> configurations_;  // For each variant.
  std::vector<CPlan> plans_;
  std::map<std::tuple<std::string, Problem, Parameters>, std::size_t> variants_;
  std::vector<std::string> results_;
  std::vector<std::string> tunings_;
  std::optional<std::size_t> default_;
  std::vector<std::string> warnings_;
};

}  // namespace cltune::formats
