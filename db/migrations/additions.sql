-- Tables that format 1 has gained since its first release. An older release ignores them, and a database that only an
-- older release has written to lacks them.

-- A finalist's launch at an awkward problem, in a space that has no check_at.
CREATE TABLE IF NOT EXISTS size_trials (
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  configuration_id INTEGER NOT NULL REFERENCES configurations ON DELETE CASCADE,
  problem          TEXT NOT NULL,  -- JSON, keys sorted
  failure          TEXT,           -- the status and the cause; NULL if it passed
  PRIMARY KEY (configuration_id, run_id)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS size_trials_by_run ON size_trials (run_id);
CREATE INDEX IF NOT EXISTS size_trials_failed ON size_trials (configuration_id) WHERE failure IS NOT NULL;
