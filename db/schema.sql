-- Format version 2. Times are in milliseconds, and dates are ISO 8601 in UTC. No id is ever used twice, so a process
-- that holds one never reads or writes another's rows after a delete. A column that is marked "settled" follows from
-- the others, and settle.hpp keeps it so.

-- A device model under one driver. One from an imported file has the driver 'imported', no platform and no limits.
CREATE TABLE devices (
  id       INTEGER PRIMARY KEY AUTOINCREMENT,
  name     TEXT NOT NULL,
  platform TEXT NOT NULL,
  driver   TEXT NOT NULL,
  vendor   TEXT NOT NULL,
  type     TEXT NOT NULL,  -- gpu, cpu, accelerator or simulator
  limits   TEXT NOT NULL,  -- JSON: the numbers that expressions see as device.*
  used_at  TEXT NOT NULL DEFAULT '',  -- when a run last began on it
  UNIQUE (name, platform, driver)
);

-- The best that cltune's own kernels have reached on a device.
CREATE TABLE device_ceilings (
  device_id INTEGER NOT NULL REFERENCES devices ON DELETE CASCADE,
  name      TEXT NOT NULL,     -- read_gb_per_s, copy_gb_per_s, float_gflop_per_s, double_gflop_per_s or launch_ms
  value     REAL NOT NULL CHECK (value > 0),
  steady    INTEGER NOT NULL,  -- 0 while it was measured only after runs that were disturbed
  PRIMARY KEY (device_id, name)
) WITHOUT ROWID;

-- One revision of a space: a program. The revision that was used last is the current one.
CREATE TABLE spaces (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  name        TEXT NOT NULL,
  fingerprint TEXT NOT NULL,               -- of the program
  imported    INTEGER NOT NULL DEFAULT 0,  -- 1 if it only names the parameters and sizes of other tuners' results
  used_at     TEXT NOT NULL,
  definition  TEXT NOT NULL,               -- the JSON file, as it was last used
  source      TEXT NOT NULL DEFAULT '',    -- includes written out; empty if each configuration has its own
  test        TEXT NOT NULL DEFAULT '{}',  -- JSON: the fingerprint of the test that was used last
  path        TEXT NOT NULL DEFAULT '',
  UNIQUE (name, fingerprint)
);

CREATE TABLE configurations (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  space_id   INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
  parameters TEXT NOT NULL,  -- JSON, keys sorted
  UNIQUE (space_id, parameters)
);

-- Results that can be ranked together: those of one program, device, problem, cache mode and test.
CREATE TABLE tunings (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  space_id  INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
  device_id INTEGER NOT NULL REFERENCES devices,
  problem   TEXT NOT NULL,     -- JSON, keys sorted
  cache     TEXT NOT NULL CHECK (cache IN ('cold', 'warm')),
  test      TEXT NOT NULL,     -- JSON: the test's fingerprint
  verified  INTEGER NOT NULL,  -- 0 if an output has no check, or no check can fail
  range_end TEXT,              -- JSON: the largest problem of a tuned range that starts at this one
  finals_id INTEGER,           -- the run whose finals rank the best results
  current   INTEGER NOT NULL DEFAULT 0,  -- settled: 0 if it is empty, or one with another test was used later
  outdated  TEXT,              -- settled: 'check', 'arrays' or 'source' if that has changed since
  winner_id INTEGER            -- settled: the configuration that a look-up serves from it
);
CREATE INDEX tunings_by_place ON tunings (space_id, device_id, problem, cache);
CREATE INDEX tunings_by_device ON tunings (device_id);

CREATE TABLE runs (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  uid         TEXT NOT NULL UNIQUE,  -- the same in every database that the run is merged into
  tuning_id   INTEGER NOT NULL REFERENCES tunings ON DELETE CASCADE,
  started_at  TEXT NOT NULL,
  ended_at    TEXT,                  -- NULL while it runs, and after a kill
  interrupted INTEGER NOT NULL DEFAULT 0,
  version     TEXT NOT NULL,         -- of cltune
  strategy    TEXT NOT NULL,
  seed        INTEGER NOT NULL,
  timeout_s   REAL NOT NULL,
  environment TEXT NOT NULL,         -- JSON: the variables that drivers read
  considered  INTEGER NOT NULL DEFAULT 0,  -- the results that its finalists were chosen from; 0 without finals
  valid       INTEGER,               -- the number of valid configurations; -1 if they are too many to count
  measured    INTEGER,               -- those that had a result, from any run, when it ended
  energy_sensor TEXT,
  -- How well the device held its speed, once the run has ended. <cltune/types.hpp> describes these, under Steadiness.
  steady INTEGER, swing REAL, stalled REAL, delayed REAL, measured_again INTEGER,
  least_clock_mhz INTEGER, most_clock_mhz INTEGER, throttling TEXT, host_clock INTEGER
);
CREATE INDEX runs_by_tuning ON runs (tuning_id, started_at);

-- The file behind a run that was imported. The run holds the rows that were new, and its dates are the import's.
CREATE TABLE imports (
  run_id   INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  format   TEXT NOT NULL,    -- as its importer names it, such as t4
  file     TEXT NOT NULL,    -- without its folder
  digest   TEXT NOT NULL,    -- of all the file's rows
  verified INTEGER NOT NULL  -- 1 if the file shows that its tuner checked each of the run's correct results
);

CREATE TABLE results (
  id               INTEGER PRIMARY KEY AUTOINCREMENT,
  tuning_id        INTEGER NOT NULL,  -- its run's; as a foreign key it would need one more index
  configuration_id INTEGER NOT NULL REFERENCES configurations,
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  status           TEXT NOT NULL,
  time_ms          REAL,              -- the median of the screening samples, or the imported time
  estimated_ms     REAL,              -- if the status is too_slow: what a part of the launch gave for the whole
  least_ms         REAL,              -- and how long that part took
  build_ms         REAL NOT NULL,
  passed_check_at  INTEGER NOT NULL,  -- 1 once it is known to be right at every check_at problem
  elapsed_s        REAL,              -- how long its run had been measuring, where that is known
  error            REAL,              -- the largest absolute difference between an output and its reference
  energy_mj        REAL,              -- of one launch; measured only if the objective names it and the result could win
  objective        REAL,              -- NULL in a space that ranks by time
  source           TEXT,              -- of a correct result, in a space that generates one for each configuration
  -- What its longest kernel takes of the device, as far as the driver tells. docs/advice.md describes these.
  registers INTEGER, spill_bytes INTEGER, local_bytes INTEGER, private_bytes INTEGER, occupancy REAL,
  occupancy_limit TEXT, rounds REAL,
  superseded       INTEGER NOT NULL DEFAULT 0,  -- 1 once it was measured again
  refuted_by       INTEGER,                     -- settled: another result, whose failure counts against this pass
  suspect          INTEGER NOT NULL DEFAULT 0,  -- settled: 1 if it passed here, but gave a wrong output elsewhere
  score            REAL AS (coalesce(objective, time_ms)),
  UNIQUE (run_id, configuration_id),
  CHECK (CASE status WHEN 'ok' THEN coalesce(time_ms, 0) > 0 ELSE time_ms IS NULL END)
);
CREATE UNIQUE INDEX results_current ON results (tuning_id, configuration_id) WHERE superseded = 0;
CREATE INDEX results_by_score ON results (tuning_id, suspect, score, time_ms)
  WHERE superseded = 0 AND status = 'ok' AND passed_check_at = 1 AND refuted_by IS NULL;
-- It holds all that the evidence needs of a pass, since a configuration's rows lie on as many pages as it has tunings.
CREATE INDEX results_by_configuration ON results (configuration_id, status, superseded, run_id);

CREATE TABLE failures (
  result_id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
  phase     TEXT NOT NULL,  -- plan, build, setup, launch or verify
  detail    TEXT NOT NULL,
  code      INTEGER,        -- the OpenCL error, if there was one
  log       TEXT NOT NULL,
  problem   TEXT NOT NULL   -- JSON: where it failed, which is its tuning's problem or a check_at problem
);

-- A launch at another size than its tuning's. A failure at a check_at problem is the result itself, and is not here.
CREATE TABLE size_trials (
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  configuration_id INTEGER NOT NULL REFERENCES configurations ON DELETE CASCADE,
  problem          TEXT NOT NULL,  -- JSON, keys sorted
  kind             TEXT NOT NULL CHECK (kind IN ('check_at', 'awkward', 'cut_data')),
  status           TEXT NOT NULL,
  detail           TEXT NOT NULL,
  PRIMARY KEY (configuration_id, run_id, problem)
) WITHOUT ROWID;
CREATE INDEX size_trials_by_run ON size_trials (run_id);
CREATE INDEX size_trials_failed ON size_trials (configuration_id) WHERE status != 'ok';

-- That a configuration ran under Oclgrind with no finding, or why it could not. A finding is a failure or a failed trial.
CREATE TABLE race_checks (
  configuration_id INTEGER NOT NULL REFERENCES configurations ON DELETE CASCADE,
  problem          TEXT NOT NULL,  -- JSON: the small problem that stands for all tuned ones that are like it
  ending           TEXT NOT NULL CHECK (ending IN ('passed', 'too_slow', 'not_possible')),
  detail           TEXT NOT NULL,
  PRIMARY KEY (configuration_id, problem)
) WITHOUT ROWID;

CREATE TABLE samples (
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  configuration_id INTEGER NOT NULL,
  stage            TEXT NOT NULL CHECK (stage IN ('screening', 'finals')),
  ordinal          INTEGER NOT NULL,
  time_ms          REAL NOT NULL CHECK (time_ms > 0),
  PRIMARY KEY (run_id, configuration_id, stage, ordinal)
) WITHOUT ROWID;

CREATE TABLE finalists (
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  place            INTEGER NOT NULL,  -- 1 is the best
  configuration_id INTEGER NOT NULL,
  time_ms          REAL NOT NULL CHECK (time_ms > 0),  -- the median of the finals' samples
  low_ms           REAL NOT NULL,                      -- its 95% interval
  high_ms          REAL NOT NULL,
  samples          INTEGER NOT NULL,
  low_ratio        REAL NOT NULL,  -- the 95% interval of its score over the first's, from the samples within each round
  high_ratio       REAL NOT NULL,
  energy_mj        REAL,
  objective        REAL,
  timeline         TEXT,  -- JSON: the commands of its median launch, for a plan of several
  score            REAL AS (coalesce(objective, time_ms)),
  PRIMARY KEY (run_id, place)
) WITHOUT ROWID;

-- The current tunings of each space's current revision, and every imported one.
CREATE VIEW current_tunings AS
SELECT t.id, s.name AS space, d.name AS device, d.driver, t.problem, t.cache, t.verified, t.finals_id, s.imported
FROM tunings t
JOIN spaces s ON s.id = t.space_id
JOIN devices d ON d.id = t.device_id
WHERE t.current AND (s.imported
   OR s.id = (SELECT id FROM spaces WHERE name = s.name ORDER BY imported, used_at DESC, fingerprint LIMIT 1));

-- Their results. A finalist has its place, and the finals' time. A pass that is refuted shows the failure instead.
CREATE VIEW current_results AS
SELECT t.space, t.device, t.driver, t.problem, t.cache, t.verified AND NOT r.suspect AS verified, c.parameters, w.status,
       f.place, coalesce(f.time_ms, w.time_ms) AS time_ms, f.low_ms, f.high_ms, x.detail, t.id AS tuning_id, t.imported,
       c.id AS configuration_id
FROM current_tunings t
JOIN results r ON r.tuning_id = t.id AND r.superseded = 0
JOIN results w ON w.id = coalesce(r.refuted_by, r.id)
JOIN configurations c ON c.id = r.configuration_id
LEFT JOIN finalists f ON f.run_id = t.finals_id AND f.configuration_id = c.id AND w.status = 'ok'
LEFT JOIN failures x ON x.result_id = w.id;

-- What a look-up serves from each tuning that cltune measured.
CREATE VIEW winners AS
SELECT space, device, driver, r.problem, r.cache, r.verified, parameters, time_ms, low_ms, high_ms
FROM tunings t JOIN current_results r ON r.tuning_id = t.id AND r.configuration_id = t.winner_id
WHERE NOT imported;
