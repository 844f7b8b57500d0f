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

-- The source of a correct result, in a space that generates one for each configuration.
CREATE TABLE IF NOT EXISTS generated_sources (
  result_id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
  source    TEXT NOT NULL
);

-- A file whose name depends on expressions, as a run found it. The fingerprint does not cover such files.
CREATE TABLE IF NOT EXISTS named_files (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  name   TEXT NOT NULL,  -- as the space spells it, with the values written in
  digest TEXT NOT NULL,
  PRIMARY KEY (run_id, name)
) WITHOUT ROWID;

-- How well the device held its speed during a run. cltune/tuner.hpp describes each column, under Steadiness.
CREATE TABLE IF NOT EXISTS steadiness (
  run_id          INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  steady          INTEGER NOT NULL,
  swing           REAL NOT NULL,
  stalled         REAL NOT NULL,
  delayed         REAL NOT NULL,
  measured_again  INTEGER NOT NULL,
  least_clock_mhz INTEGER,
  most_clock_mhz  INTEGER,
  throttling      TEXT NOT NULL,
  host_clock      INTEGER NOT NULL
);

-- The 95% interval of a finalist's time over the winner's, from their samples within each round.
CREATE TABLE IF NOT EXISTS finalist_ratios (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  place  INTEGER NOT NULL,
  low    REAL NOT NULL,
  high   REAL NOT NULL,
  PRIMARY KEY (run_id, place)
) WITHOUT ROWID;

-- What is known of a correct result besides its time.
CREATE TABLE IF NOT EXISTS result_metrics (
  result_id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
  error     REAL,  -- the largest absolute difference between an output and its reference
  energy_mj REAL,  -- of one launch; measured only if the objective names it and the result could win
  objective REAL   -- NULL in a space that ranks by time
);

-- The same from the finals, in a space that has an objective. `finalist_ratios` then holds ratios of objectives.
CREATE TABLE IF NOT EXISTS finalist_metrics (
  run_id    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  place     INTEGER NOT NULL,
  energy_mj REAL,
  objective REAL NOT NULL,
  PRIMARY KEY (run_id, place)
) WITHOUT ROWID;

-- What measured a run's energy.
CREATE TABLE IF NOT EXISTS energy_sensors (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  sensor TEXT NOT NULL
);

-- How much of its space a tuning had covered after a run.
CREATE TABLE IF NOT EXISTS coverage (
  run_id   INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  measured INTEGER,  -- the valid configurations that have a result, from any run; NULL until the run ends
  valid    INTEGER   -- NULL if there are too many to count
);
