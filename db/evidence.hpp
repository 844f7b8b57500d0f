#pragma once

#include <string>

/// SQL for the rule that a wrong output is never forgotten. A kernel with a race is right most of the time, so a later
/// pass proves nothing.
///
/// The evidence against a configuration is any result, current or not, in which it wrote a wrong output, outside its
/// buffers, or to an input. The evidence comes from the same revision of the space, or from a revision with the same
/// source that was run later, as with a stricter check. So running a corrected check clears it, and so does deleting
/// it.
namespace cltune::db::evidence {

/// The value of `results.superseded` for a failure at a check_at problem that a constraint has since ruled out, and for
/// any result whose data file has changed since. Such a result stays as history, but is no evidence.
inline const std::string withdrawn = "2";

/// Whether the result `e` is evidence. A crash is not, since the machine may have caused it.
inline const std::string is_evidence =
    "e.status IN ('wrong_result', 'out_of_bounds', 'input_modified') AND e.superseded != " + withdrawn;

/// A join that gives, as `s1`, each revision whose results are evidence for the revision `s0`.
inline const std::string join_revisions = R"(
  CROSS JOIN spaces s1 ON s1.name = s0.name AND (s1.id = s0.id OR (
    s1.used_at > s0.used_at AND s1.source_digest = s0.source_digest AND NOT s0.imported AND NOT s1.imported)) )";

/// Selects the tunings whose evidence counts in the tuning ?1. They have its problem and its device's name, under any
/// driver and in either cache mode.
inline const std::string select_peers = R"(
  SELECT t1.id, t1.space_id FROM tunings t0
  CROSS JOIN spaces s0 ON s0.id = t0.space_id )" +
                                        join_revisions + R"(
  CROSS JOIN devices d0 ON d0.id = t0.device_id
  CROSS JOIN devices d1 ON d1.name = d0.name
  CROSS JOIN tunings t1 ON t1.space_id = s1.id AND t1.device_id = d1.id AND t1.problem = t0.problem
  WHERE t0.id = ?1 )";

/// Defines the table `peers` as those tunings.
inline const std::string with_peers = "WITH peers AS MATERIALIZED (" + select_peers + ") ";

/// Gives a row if any correct result of the tuning ?1 could be refuted. That takes a second run, in it or in a peer.
inline const std::string may_be_refuted =
    select_peers +
    "AND (t1.id != t0.id OR EXISTS (SELECT 1 FROM runs WHERE tuning_id = t0.id LIMIT 1 OFFSET 1)) LIMIT 1";

/// An expression for the id of a result in `peers` that refutes the configuration `c`, or NULL.
inline const std::string refuting_result = R"((
  SELECT e.id FROM peers
  CROSS JOIN configurations c1 ON c1.space_id = peers.space_id AND c1.parameters = c.parameters
  CROSS JOIN results e ON e.configuration_id = c1.id AND )" +
                                           is_evidence + R"( AND +e.tuning_id = peers.id) )";

}  // namespace cltune::db::evidence
