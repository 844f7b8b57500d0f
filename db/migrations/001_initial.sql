-- Format version 1. Times are in milliseconds, and dates are ISO 8601 in UTC.

-- A device model under one driver. One from an imported file has the driver 'imported', no platform and no limits.
CREATE TABLE devices (
  id       INTEGER PRIMARY KEY,
  name     TEXT NOT NULL,
  platform TEXT NOT NULL,
  driver   TEXT NOT NULL,
  vendor   TEXT NOT NULL,
  type     TEXT NOT NULL,  -- gpu, cpu, accelerator or simulator
  limits   TEXT NOT NULL,  -- JSON: the numbers that expressions see as device.*
  used_at  TEXT NOT NULL DEFAULT '',  -- when a run last began on it
  UNIQUE (name, platform, driver)
);

-- One revision of a search space. An edit to anything that shapes a measurement makes a new row.
-- Imported results have revisions of their own, one for each set of parameter and size names, with no source.
CREATE TABLE spaces (
  id            INTEGER PRIMARY KEY,
  name          TEXT NOT NULL,
  fingerprint   TEXT NOT NULL,
  used_at       TEXT NOT NULL,     -- the revision that was used last is the current one
  verified      INTEGER NOT NULL,  -- 0 if the space has no check
  path          TEXT NOT NULL,
  source_digest TEXT NOT NULL,
  definition    TEXT NOT NULL,     -- the JSON file, as it was last used
  source        TEXT NOT NULL,     -- the kernel source, includes written out
  imported      INTEGER NOT NULL DEFAULT 0,  -- 1: neither current nor history, and `imports` says what is verified
  UNIQUE (name, fingerprint)
);

CREATE TABLE configurations (
  id         INTEGER PRIMARY KEY,
  space_id   INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
  parameters TEXT NOT NULL,  -- JSON, keys sorted
  UNIQUE (space_id, parameters)
);

-- Results that can be ranked together.
CREATE TABLE tunings (
  id        INTEGER PRIMARY KEY,
  space_id  INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
  device_id INTEGER NOT NULL REFERENCES devices,
  problem   TEXT NOT NULL,  -- JSON, keys sorted
  cache     TEXT NOT NULL CHECK (cache IN ('cold', 'warm')),
  finals_id INTEGER,        -- the run whose finals name the winner
  UNIQUE (space_id, device_id, problem, cache)
);
CREATE INDEX tunings_by_device ON tunings (device_id);

-- An id is never reused, so a run that is deleted while it goes on cannot write into another.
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
  considered  INTEGER NOT NULL DEFAULT 0  -- the results that its finalists were chosen from; 0 without finals
);
CREATE INDEX runs_by_tuning ON runs (tuning_id);

-- The file behind a run that was imported. The run holds the rows that were new, and its dates are the import's.
CREATE TABLE imports (
  run_id   INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  format   TEXT NOT NULL,    -- kernel-tuner, t4 or clblast
  file     TEXT NOT NULL,    -- without its folder
  digest   TEXT NOT NULL,    -- of all the file's rows
  verified INTEGER NOT NULL  -- 1 if the file shows that its tuner checked each of the run's correct results
);

CREATE TABLE results (
  id               INTEGER PRIMARY KEY,
  tuning_id        INTEGER NOT NULL,            -- its run's; as a foreign key it would need one more index
  configuration_id INTEGER NOT NULL REFERENCES configurations,
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  status           TEXT NOT NULL,
  time_ms          REAL,                        -- the median of the screening samples, or the imported time
  build_ms         REAL NOT NULL,
  vetted           INTEGER NOT NULL,            -- 1 once it is known to be right at every check_at problem
  superseded       INTEGER NOT NULL DEFAULT 0,  -- 1 once it was measured again
  elapsed_s        REAL,                        -- how long its run had been measuring, where that is known
  UNIQUE (run_id, configuration_id),
  CHECK (CASE status WHEN 'ok' THEN coalesce(time_ms, 0) > 0 ELSE time_ms IS NULL END)
);
CREATE UNIQUE INDEX results_current ON results (tuning_id, configuration_id) WHERE superseded = 0;
CREATE INDEX results_by_time ON results (tuning_id, time_ms, configuration_id)
  WHERE superseded = 0 AND status = 'ok' AND vetted = 1;
CREATE INDEX results_by_configuration ON results (configuration_id, status);

CREATE TABLE failures (
  result_id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
  phase     TEXT NOT NULL,  -- plan, build, setup, launch or verify
  code      INTEGER,        -- the OpenCL error, if there was one
  detail    TEXT NOT NULL,
  log       TEXT NOT NULL
);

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
  place            INTEGER NOT NULL,  -- 1 is the winner
  configuration_id INTEGER NOT NULL,
  time_ms          REAL NOT NULL CHECK (time_ms > 0),  -- the median of the finals' samples
  low_ms           REAL NOT NULL,                      -- its 95% interval
  high_ms          REAL NOT NULL,
  samples          INTEGER NOT NULL,
  timeline         TEXT,  -- JSON: the commands of its median launch, for a plan of several
  PRIMARY KEY (run_id, place)
) WITHOUT ROWID;

-- Every tuning of each space's current revision, and every imported one.
CREATE VIEW current_tunings AS
SELECT t.id, s.name AS space, d.name AS device, d.driver, t.problem, t.cache,
       iif(s.imported, (SELECT min(i.verified) FROM runs u JOIN imports i ON i.run_id = u.id WHERE u.tuning_id = t.id),
           s.verified) AS verified,
       t.finals_id, s.imported
FROM tunings t
JOIN spaces s ON s.id = t.space_id
JOIN devices d ON d.id = t.device_id
WHERE s.imported
   OR s.id = (SELECT id FROM spaces WHERE name = s.name ORDER BY imported, used_at DESC, fingerprint LIMIT 1);

-- Their results. A finalist has its place, and the finals' time.
CREATE VIEW current_results AS
SELECT t.space, t.device, t.driver, t.problem, t.cache, t.verified, c.parameters, r.status, f.place,
       coalesce(f.time_ms, r.time_ms) AS time_ms, f.low_ms, f.high_ms, x.detail, t.id AS tuning_id, t.imported
FROM current_tunings t
JOIN results r ON r.tuning_id = t.id AND r.superseded = 0
JOIN configurations c ON c.id = r.configuration_id
LEFT JOIN finalists f ON f.run_id = t.finals_id AND f.configuration_id = c.id AND r.status = 'ok'
LEFT JOIN failures x ON x.result_id = r.id;

-- The best-placed finalist of each. An import has no finalists.
CREATE VIEW winners AS
SELECT space, device, driver, problem, cache, verified, parameters, time_ms, low_ms, high_ms
FROM (SELECT *, min(place) FROM current_results WHERE place IS NOT NULL GROUP BY tuning_id);
