-- A database of format version 1, which every later release must open. Do not edit or regenerate it.
-- Four real runs made it: the space "twice" at n=1000, and after an edit to its kernel at n=10, 1000 and 100000.
-- FACTOR=3 gives wrong results. Before the dump, the device's names and the path were replaced.
PRAGMA application_id = 1129075797;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO devices VALUES(1,'Example CPU','Example OpenCL','1.0','Example','cpu','{"compute_units":2,"max_work_group_size":4096,"max_work_item_size_x":4096,"max_work_item_size_y":4096,"max_work_item_size_z":4096,"local_mem_size":1048576,"global_mem_size":23126052864,"global_mem_cache_size":33554432,"max_mem_alloc_size":8589934592,"max_constant_buffer_size":1048576,"preferred_vector_width_float":16,"fp64":1,"fp16":0}','2026-12-25T07:08:55.934Z');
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
  UNIQUE (name, fingerprint)
);
INSERT INTO spaces VALUES(1,'twice','9dd914593049da4d33a89055969bd4d2','2026-12-25T07:08:52.344Z',1,'/home/user/twice.json','a1788c5b10c217696178ae72fa2b125b',replace('{\n  "source": "twice.cl",\n  "problem": {"n": 1000},\n  "parameters": {"FACTOR": [2, 3], "local_size": [16, 64]},\n  "default": {"FACTOR": 2, "local_size": 16},\n  "buffers": {\n    "x": {"type": "float", "size": "n", "access": "in", "fill": "uniform(1, 2)"},\n    "y": {"type": "float", "size": "n", "access": "out"}\n  },\n  "launch": {"kernel": "twice", "global": ["n"], "local": ["local_size"], "args": ["x", "y", {"uint": "n"}]},\n  "check": [{"buffer": "y", "expected": "2 * x[i]"}]\n}\n','\n',char(10)),replace('#line 1 "twice.cl"\nkernel void twice(global const float* x, global float* y, uint n) {\n  const size_t i = get_global_id(0);\n  if (i < n) y[i] = x[i] * FACTOR;\n}\n\n','\n',char(10)));
INSERT INTO spaces VALUES(2,'twice','bdddaa4af44360a7d24347c97837dfb9','2026-12-25T07:08:55.934Z',1,'/home/user/twice.json','69b202fe8e5d250f3ac5f256d58effb3',replace('{\n  "source": "twice.cl",\n  "problem": {"n": 1000},\n  "parameters": {"FACTOR": [2, 3], "local_size": [16, 64]},\n  "default": {"FACTOR": 2, "local_size": 16},\n  "buffers": {\n    "x": {"type": "float", "size": "n", "access": "in", "fill": "uniform(1, 2)"},\n    "y": {"type": "float", "size": "n", "access": "out"}\n  },\n  "launch": {"kernel": "twice", "global": ["n"], "local": ["local_size"], "args": ["x", "y", {"uint": "n"}]},\n  "check": [{"buffer": "y", "expected": "2 * x[i]"}]\n}\n','\n',char(10)),replace('#line 1 "twice.cl"\nkernel void twice(global const float* x, global float* y, uint n) {\n  const size_t i = get_global_id(0);\n  if (i < n) y[i] = FACTOR * x[i];\n}\n\n','\n',char(10)));
CREATE TABLE configurations (
  id         INTEGER PRIMARY KEY,
  space_id   INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
  parameters TEXT NOT NULL,  -- JSON, keys sorted
  UNIQUE (space_id, parameters)
);
INSERT INTO configurations VALUES(1,1,'{"FACTOR":2,"local_size":16}');
INSERT INTO configurations VALUES(2,1,'{"FACTOR":2,"local_size":64}');
INSERT INTO configurations VALUES(3,1,'{"FACTOR":3,"local_size":16}');
INSERT INTO configurations VALUES(4,1,'{"FACTOR":3,"local_size":64}');
INSERT INTO configurations VALUES(5,2,'{"FACTOR":2,"local_size":16}');
INSERT INTO configurations VALUES(6,2,'{"FACTOR":2,"local_size":64}');
INSERT INTO configurations VALUES(7,2,'{"FACTOR":3,"local_size":16}');
INSERT INTO configurations VALUES(8,2,'{"FACTOR":3,"local_size":64}');
CREATE TABLE tunings (
  id        INTEGER PRIMARY KEY,
  space_id  INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
  device_id INTEGER NOT NULL REFERENCES devices,
  problem   TEXT NOT NULL,  -- JSON, keys sorted
  cache     TEXT NOT NULL CHECK (cache IN ('cold', 'warm')),
  finals_id INTEGER,        -- the run whose finals name the winner
  UNIQUE (space_id, device_id, problem, cache)
);
INSERT INTO tunings VALUES(1,1,1,'{"n":1000}','warm',1);
INSERT INTO tunings VALUES(2,2,1,'{"n":10}','warm',2);
INSERT INTO tunings VALUES(3,2,1,'{"n":1000}','warm',3);
INSERT INTO tunings VALUES(4,2,1,'{"n":100000}','warm',4);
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
INSERT INTO runs VALUES(1,'3bb198951bc4d03876d86c3db58a4c9d',1,'2026-12-25T07:08:52.345Z','2026-12-25T07:08:53.896Z',0,'0.1.0','exhaustive',0,10.0,'{}',4);
INSERT INTO runs VALUES(2,'7a6ad1199f321494647b989350a8acd1',2,'2026-12-25T07:08:53.959Z','2026-12-25T07:08:55.582Z',0,'0.1.0','exhaustive',0,10.0,'{}',4);
INSERT INTO runs VALUES(3,'1f849609be84a9a192a9da9496c0fbfd',3,'2026-12-25T07:08:55.584Z','2026-12-25T07:08:55.932Z',0,'0.1.0','exhaustive',0,10.0,'{}',4);
INSERT INTO runs VALUES(4,'1044ac8cc7bb88bf3713b0173b7fb00f',4,'2026-12-25T07:08:55.934Z','2026-12-25T07:08:56.414Z',0,'0.1.0','exhaustive',0,10.0,'{}',4);
CREATE TABLE results (
  id               INTEGER PRIMARY KEY,
  tuning_id        INTEGER NOT NULL,            -- its run's; as a foreign key it would need one more index
  configuration_id INTEGER NOT NULL REFERENCES configurations,
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  status           TEXT NOT NULL,
  time_ms          REAL,                        -- the median of the screening samples
  build_ms         REAL NOT NULL,
  vetted           INTEGER NOT NULL,            -- 1 once it is known to be right at every check_at problem
  superseded       INTEGER NOT NULL DEFAULT 0,  -- 1 once it was measured again
  UNIQUE (run_id, configuration_id),
  CHECK (CASE status WHEN 'ok' THEN coalesce(time_ms, 0) > 0 ELSE time_ms IS NULL END)
);
INSERT INTO results VALUES(1,1,1,1,'ok',0.003836,819.11524199999996651,1,0);
INSERT INTO results VALUES(2,1,2,1,'ok',0.0032749999999999996995,0.014061000000000000581,1,0);
INSERT INTO results VALUES(3,1,3,1,'wrong_result',NULL,178.87150900000000319,0,0);
INSERT INTO results VALUES(4,1,4,1,'wrong_result',NULL,47.088600999999997041,0,0);
INSERT INTO results VALUES(5,2,5,2,'ok',0.0031149999999999997135,924.1954429999999547,1,0);
INSERT INTO results VALUES(6,2,6,2,'ok',0.0027239999999999998589,0.015063,1,0);
INSERT INTO results VALUES(7,2,7,2,'wrong_result',NULL,183.98316800000000625,0,0);
INSERT INTO results VALUES(8,2,8,2,'wrong_result',NULL,44.057581999999996468,0,0);
INSERT INTO results VALUES(9,3,5,3,'ok',0.010454999999999999016,0.015383000000000000839,1,0);
INSERT INTO results VALUES(10,3,6,3,'ok',0.0027339999999999998851,0.015213000000000000827,1,0);
INSERT INTO results VALUES(11,3,7,3,'wrong_result',NULL,40.346662999999999498,0,0);
INSERT INTO results VALUES(12,3,8,3,'wrong_result',NULL,44.497936000000002819,0,0);
INSERT INTO results VALUES(13,4,5,4,'ok',0.11837599999999999511,0.015873000000000001691,1,0);
INSERT INTO results VALUES(14,4,6,4,'ok',0.030905999999999999444,0.01643500000000000169,1,0);
INSERT INTO results VALUES(15,4,7,4,'wrong_result',NULL,37.896835000000002936,0,0);
INSERT INTO results VALUES(16,4,8,4,'wrong_result',NULL,41.377932999999998743,0,0);
CREATE TABLE failures (
  result_id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
  phase     TEXT NOT NULL,  -- plan, build, setup, launch or verify
  code      INTEGER,        -- the OpenCL error, if there was one
  detail    TEXT NOT NULL,
  log       TEXT NOT NULL
);
INSERT INTO failures VALUES(3,'verify',NULL,replace('y[0] is 5.2282176, expected 3.4854784 (1,000 of 1,000 do not match to rtol 1e-05 and atol 0, by up to 2)\ny[1] is 5.5145226, expected 3.6763482\ny[2] is 4.91923, expected 3.2794867\ny[3] is 5.2272024, expected 3.4848015\ny[4] is 4.9702024, expected 3.3134685\ny[5] is 4.1661005, expected 2.7774003\ny[6] is 3.9201844, expected 2.6134562\ny[7] is 3.0405989, expected 2.027066\ny[8] is 4.580884, expected 3.0539227\ny[9] is 3.0529413, expected 2.0352943\ny[10] is 3.6165233, expected 2.4110155\ny[11] is 5.916918, expected 3.944612\ny[12] is 4.9513927, expected 3.3009284\ny[13] is 3.0651026, expected 2.0434017\ny[14] is 4.8110743, expected 3.207383\ny[15] is 3.6114943, expected 2.4076629','\n',char(10)),'');
INSERT INTO failures VALUES(4,'verify',NULL,replace('y[0] is 5.2282176, expected 3.4854784 (1,000 of 1,000 do not match to rtol 1e-05 and atol 0, by up to 2)\ny[1] is 5.5145226, expected 3.6763482\ny[2] is 4.91923, expected 3.2794867\ny[3] is 5.2272024, expected 3.4848015\ny[4] is 4.9702024, expected 3.3134685\ny[5] is 4.1661005, expected 2.7774003\ny[6] is 3.9201844, expected 2.6134562\ny[7] is 3.0405989, expected 2.027066\ny[8] is 4.580884, expected 3.0539227\ny[9] is 3.0529413, expected 2.0352943\ny[10] is 3.6165233, expected 2.4110155\ny[11] is 5.916918, expected 3.944612\ny[12] is 4.9513927, expected 3.3009284\ny[13] is 3.0651026, expected 2.0434017\ny[14] is 4.8110743, expected 3.207383\ny[15] is 3.6114943, expected 2.4076629','\n',char(10)),'');
INSERT INTO failures VALUES(7,'verify',NULL,replace('y[0] is 5.2282176, expected 3.4854784 (10 of 10 do not match to rtol 1e-05 and atol 0, by up to 1.84)\ny[1] is 5.5145226, expected 3.6763482\ny[2] is 4.91923, expected 3.2794867\ny[3] is 5.2272024, expected 3.4848015\ny[4] is 4.9702024, expected 3.3134685\ny[5] is 4.1661005, expected 2.7774003\ny[6] is 3.9201844, expected 2.6134562\ny[7] is 3.0405989, expected 2.027066\ny[8] is 4.580884, expected 3.0539227\ny[9] is 3.0529413, expected 2.0352943','\n',char(10)),'');
INSERT INTO failures VALUES(8,'verify',NULL,replace('y[0] is 5.2282176, expected 3.4854784 (10 of 10 do not match to rtol 1e-05 and atol 0, by up to 1.84)\ny[1] is 5.5145226, expected 3.6763482\ny[2] is 4.91923, expected 3.2794867\ny[3] is 5.2272024, expected 3.4848015\ny[4] is 4.9702024, expected 3.3134685\ny[5] is 4.1661005, expected 2.7774003\ny[6] is 3.9201844, expected 2.6134562\ny[7] is 3.0405989, expected 2.027066\ny[8] is 4.580884, expected 3.0539227\ny[9] is 3.0529413, expected 2.0352943','\n',char(10)),'');
INSERT INTO failures VALUES(11,'verify',NULL,replace('y[0] is 5.2282176, expected 3.4854784 (1,000 of 1,000 do not match to rtol 1e-05 and atol 0, by up to 2)\ny[1] is 5.5145226, expected 3.6763482\ny[2] is 4.91923, expected 3.2794867\ny[3] is 5.2272024, expected 3.4848015\ny[4] is 4.9702024, expected 3.3134685\ny[5] is 4.1661005, expected 2.7774003\ny[6] is 3.9201844, expected 2.6134562\ny[7] is 3.0405989, expected 2.027066\ny[8] is 4.580884, expected 3.0539227\ny[9] is 3.0529413, expected 2.0352943\ny[10] is 3.6165233, expected 2.4110155\ny[11] is 5.916918, expected 3.944612\ny[12] is 4.9513927, expected 3.3009284\ny[13] is 3.0651026, expected 2.0434017\ny[14] is 4.8110743, expected 3.207383\ny[15] is 3.6114943, expected 2.4076629','\n',char(10)),'');
INSERT INTO failures VALUES(12,'verify',NULL,replace('y[0] is 5.2282176, expected 3.4854784 (1,000 of 1,000 do not match to rtol 1e-05 and atol 0, by up to 2)\ny[1] is 5.5145226, expected 3.6763482\ny[2] is 4.91923, expected 3.2794867\ny[3] is 5.2272024, expected 3.4848015\ny[4] is 4.9702024, expected 3.3134685\ny[5] is 4.1661005, expected 2.7774003\ny[6] is 3.9201844, expected 2.6134562\ny[7] is 3.0405989, expected 2.027066\ny[8] is 4.580884, expected 3.0539227\ny[9] is 3.0529413, expected 2.0352943\ny[10] is 3.6165233, expected 2.4110155\ny[11] is 5.916918, expected 3.944612\ny[12] is 4.9513927, expected 3.3009284\ny[13] is 3.0651026, expected 2.0434017\ny[14] is 4.8110743, expected 3.207383\ny[15] is 3.6114943, expected 2.4076629','\n',char(10)),'');
INSERT INTO failures VALUES(15,'verify',NULL,replace('y[0] is 5.2282176, expected 3.4854784 (100,000 of 100,000 do not match to rtol 1e-05 and atol 0, by up to 2)\ny[1] is 5.5145226, expected 3.6763482\ny[2] is 4.91923, expected 3.2794867\ny[3] is 5.2272024, expected 3.4848015\ny[4] is 4.9702024, expected 3.3134685\ny[5] is 4.1661005, expected 2.7774003\ny[6] is 3.9201844, expected 2.6134562\ny[7] is 3.0405989, expected 2.027066\ny[8] is 4.580884, expected 3.0539227\ny[9] is 3.0529413, expected 2.0352943\ny[10] is 3.6165233, expected 2.4110155\ny[11] is 5.916918, expected 3.944612\ny[12] is 4.9513927, expected 3.3009284\ny[13] is 3.0651026, expected 2.0434017\ny[14] is 4.8110743, expected 3.207383\ny[15] is 3.6114943, expected 2.4076629','\n',char(10)),'');
INSERT INTO failures VALUES(16,'verify',NULL,replace('y[0] is 5.2282176, expected 3.4854784 (100,000 of 100,000 do not match to rtol 1e-05 and atol 0, by up to 2)\ny[1] is 5.5145226, expected 3.6763482\ny[2] is 4.91923, expected 3.2794867\ny[3] is 5.2272024, expected 3.4848015\ny[4] is 4.9702024, expected 3.3134685\ny[5] is 4.1661005, expected 2.7774003\ny[6] is 3.9201844, expected 2.6134562\ny[7] is 3.0405989, expected 2.027066\ny[8] is 4.580884, expected 3.0539227\ny[9] is 3.0529413, expected 2.0352943\ny[10] is 3.6165233, expected 2.4110155\ny[11] is 5.916918, expected 3.944612\ny[12] is 4.9513927, expected 3.3009284\ny[13] is 3.0651026, expected 2.0434017\ny[14] is 4.8110743, expected 3.207383\ny[15] is 3.6114943, expected 2.4076629','\n',char(10)),'');
CREATE TABLE samples (
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  configuration_id INTEGER NOT NULL,
  stage            TEXT NOT NULL CHECK (stage IN ('screening', 'finals')),
  ordinal          INTEGER NOT NULL,
  time_ms          REAL NOT NULL CHECK (time_ms > 0),
  PRIMARY KEY (run_id, configuration_id, stage, ordinal)
) WITHOUT ROWID;
INSERT INTO samples VALUES
(1,1,'finals',0,0.001682),(1,1,'finals',1,0.01338),(1,1,'finals',2,0.001702),(1,1,'finals',3,0.001553),(1,1,'finals',4,0.001573),
(1,1,'finals',5,0.0015429999999999999),(1,1,'finals',6,0.003776),(1,1,'finals',7,0.001542),(1,1,'finals',8,0.001593),(1,1,'finals',9,0.002034),
(1,1,'finals',10,0.001562),(1,1,'finals',11,0.013751),(1,1,'finals',12,0.001562),(1,1,'finals',13,0.001562),(1,1,'finals',14,0.014031),
(1,1,'finals',15,0.0014919999999999998),(1,1,'finals',16,0.0015719999999999998),(1,1,'finals',17,0.0016519999999999998),
(1,1,'finals',18,0.0015919999999999999),(1,1,'finals',19,0.012058),(1,1,'finals',20,0.0039049999999999996),(1,1,'finals',21,0.001583),
(1,1,'finals',22,0.003875),(1,1,'finals',23,0.001602),(1,1,'finals',24,0.001553),(1,1,'finals',25,0.01312),(1,1,'finals',26,0.001552),
(1,1,'finals',27,0.0016029999999999998),(1,1,'finals',28,0.01407),(1,1,'finals',29,0.003865),(1,1,'finals',30,0.001553),
(1,1,'finals',31,0.0015019999999999999),(1,1,'finals',32,0.01373),(1,1,'finals',33,0.001562),(1,1,'finals',34,0.001593),
(1,1,'finals',35,0.001552),(1,1,'finals',36,0.001602),(1,1,'finals',37,0.001532),(1,1,'finals',38,0.001692),(1,1,'finals',39,0.001583),
(1,1,'finals',40,0.001532),(1,1,'finals',41,0.001493),(1,1,'finals',42,0.001563),(1,1,'finals',43,0.0020729999999999998),
(1,1,'finals',44,0.01341),(1,1,'finals',45,0.01343),(1,1,'finals',46,0.001552),(1,1,'finals',47,0.001552),(1,1,'finals',48,0.001553),
(1,1,'finals',49,0.0015819999999999999),(1,1,'finals',50,0.013269999999999999),(1,1,'finals',51,0.004036),(1,1,'finals',52,0.0015719999999999998),
(1,1,'finals',53,0.0038759999999999997),(1,1,'finals',54,0.018087),(1,1,'finals',55,0.014181),(1,1,'finals',56,0.001602),
(1,1,'finals',57,0.003796),(1,1,'finals',58,0.014241),(1,1,'finals',59,0.01326),(1,1,'finals',60,0.013479999999999999),
(1,1,'finals',61,0.0014119999999999998),(1,1,'finals',62,0.0015019999999999999),(1,1,'finals',63,0.003925),(1,1,'finals',64,0.0015119999999999999),
(1,1,'finals',65,0.001462),(1,1,'finals',66,0.0016129999999999999),(1,1,'finals',67,0.013871),(1,1,'finals',68,0.0015119999999999999),
(1,1,'finals',69,0.01351),(1,1,'finals',70,0.01367),(1,1,'finals',71,0.003766),(1,1,'finals',72,0.001593),(1,1,'finals',73,0.014031),
(1,1,'finals',74,0.014181),(1,1,'finals',75,0.013359),(1,1,'finals',76,0.001562),(1,1,'finals',77,0.016925),(1,1,'finals',78,0.014041),
(1,1,'finals',79,0.001622),(1,1,'finals',80,0.003846),(1,1,'finals',81,0.001593),(1,1,'finals',82,0.0014919999999999998),
(1,1,'finals',83,0.001522),(1,1,'finals',84,0.0015229999999999998),(1,1,'finals',85,0.01368),(1,1,'finals',86,0.055251999999999996),
(1,1,'finals',87,0.01343),(1,1,'finals',88,0.0014219999999999999),(1,1,'finals',89,0.0013319999999999999),(1,1,'finals',90,0.013890999999999999),
(1,1,'finals',91,0.003815),(1,1,'finals',92,0.003835),(1,1,'finals',93,0.001483),(1,1,'finals',94,0.001583),
(1,1,'finals',95,0.0015119999999999999),(1,1,'finals',96,0.001532),(1,1,'finals',97,0.017306),(1,1,'finals',98,0.013930999999999999),
(1,1,'finals',99,0.001622),(1,1,'screening',0,0.004306),(1,1,'screening',1,0.003806),(1,1,'screening',2,0.003836),(1,1,'screening',3,0.001983),
(1,1,'screening',4,0.0039059999999999997),(1,1,'screening',5,0.003796),(1,1,'screening',6,0.004848),(1,2,'finals',0,0.000852),
(1,2,'finals',1,0.000741),(1,2,'finals',2,0.000761),(1,2,'finals',3,0.003045),(1,2,'finals',4,0.012728999999999999),(1,2,'finals',5,0.000741),
(1,2,'finals',6,0.003284),(1,2,'finals',7,0.0029349999999999997),(1,2,'finals',8,0.000781),(1,2,'finals',9,0.012849),(1,2,'finals',10,0.003084),
(1,2,'finals',11,0.0010509999999999999),(1,2,'finals',12,0.000761),(1,2,'finals',13,0.012938999999999999),(1,2,'finals',14,0.002995),
(1,2,'finals',15,0.0007109999999999999),(1,2,'finals',16,0.000781),(1,2,'finals',17,0.000781),(1,2,'finals',18,0.013059),
(1,2,'finals',19,0.0007509999999999999),(1,2,'finals',20,0.0008219999999999999),(1,2,'finals',21,0.0007509999999999999),(1,2,'finals',22,0.012789),
(1,2,'finals',23,0.012988999999999999),(1,2,'finals',24,0.0007509999999999999),(1,2,'finals',25,0.002985),(1,2,'finals',26,0.002974),
(1,2,'finals',27,0.003034),(1,2,'finals',28,0.000821),(1,2,'finals',29,0.003345),(1,2,'finals',30,0.0008709999999999999),
(1,2,'finals',31,0.000761),(1,2,'finals',32,0.000811),(1,2,'finals',33,0.01321),(1,2,'finals',34,0.026549),(1,2,'finals',35,0.012648999999999999),
(1,2,'finals',36,0.0032649999999999997),(1,2,'finals',37,0.003274),(1,2,'finals',38,0.0032649999999999997),(1,2,'finals',39,0.012938999999999999),
(1,2,'finals',40,0.0007909999999999999),(1,2,'finals',41,0.012959),(1,2,'finals',42,0.012829),(1,2,'finals',43,0.012839),
(1,2,'finals',44,0.000761),(1,2,'finals',45,0.0007909999999999999),(1,2,'finals',46,0.001101),(1,2,'finals',47,0.012809),
(1,2,'finals',48,0.01326),(1,2,'finals',49,0.012778999999999999),(1,2,'finals',50,0.000761),(1,2,'finals',51,0.000861),(1,2,'finals',52,0.000721),
(1,2,'finals',53,0.012008),(1,2,'finals',54,0.000771),(1,2,'finals',55,0.000731),(1,2,'finals',56,0.013049),(1,2,'finals',57,0.000841),
(1,2,'finals',58,0.0008309999999999999),(1,2,'finals',59,0.000781),(1,2,'finals',60,0.000741),(1,2,'finals',61,0.012608999999999999),
(1,2,'finals',62,0.003225),(1,2,'finals',63,0.000741),(1,2,'finals',64,0.01333),(1,2,'finals',65,0.012608999999999999),
(1,2,'finals',66,0.015903999999999998),(1,2,'finals',67,0.0009109999999999999),(1,2,'finals',68,0.01343),(1,2,'finals',69,0.0007909999999999999),
(1,2,'finals',70,0.000811),(1,2,'finals',71,0.000762),(1,2,'finals',72,0.003065),(1,2,'finals',73,0.000771),(1,2,'finals',74,0.000771),
(1,2,'finals',75,0.000821),(1,2,'finals',76,0.003085),(1,2,'finals',77,0.000741),(1,2,'finals',78,0.000811),
(1,2,'finals',79,0.011637999999999999),(1,2,'finals',80,0.000841),(1,2,'finals',81,0.016004),(1,2,'finals',82,0.013068999999999999),
(1,2,'finals',83,0.013099999999999999),(1,2,'finals',84,0.0012519999999999999),(1,2,'finals',85,0.000771),(1,2,'finals',86,0.012568),
(1,2,'finals',87,0.0007909999999999999),(1,2,'finals',88,0.012438),(1,2,'finals',89,0.001202),(1,2,'finals',90,0.003195),
(1,2,'finals',91,0.000811),(1,2,'finals',92,0.000761),(1,2,'finals',93,0.003005),(1,2,'finals',94,0.013099999999999999),
(1,2,'finals',95,0.002974),(1,2,'finals',96,0.003065),(1,2,'finals',97,0.0007509999999999999),(1,2,'finals',98,0.000811),
(1,2,'finals',99,0.003145),(1,2,'screening',0,0.003525),(1,2,'screening',1,0.0032549999999999996),(1,2,'screening',2,0.003185),
(1,2,'screening',3,0.0032749999999999997),(1,2,'screening',4,0.012999),(1,2,'screening',5,0.012568999999999999),(1,2,'screening',6,0.003055),
(2,5,'finals',0,0.008923),(2,5,'finals',1,0.002764),(2,5,'finals',2,0.009524999999999999),(2,5,'finals',3,0.012478999999999999),
(2,5,'finals',4,0.000611),(2,5,'finals',5,0.0016619999999999998),(2,5,'finals',6,0.0061389999999999995),(2,5,'finals',7,0.000271),
(2,5,'finals',8,0.000551),(2,5,'finals',9,0.00029),(2,5,'finals',10,0.00031),(2,5,'finals',11,0.00029),(2,5,'finals',12,0.002433),
(2,5,'finals',13,0.001923),(2,5,'finals',14,0.000281),(2,5,'finals',15,0.00027),(2,5,'finals',16,0.010034999999999999),
(2,5,'finals',17,0.00047099999999999996),(2,5,'finals',18,0.00054),(2,5,'finals',19,0.00039999999999999996),(2,5,'finals',20,0.002414),
(2,5,'finals',21,0.00043099999999999996),(2,5,'finals',22,0.00029099999999999997),(2,5,'finals',23,0.008763),(2,5,'finals',24,0.002924),
(2,5,'finals',25,0.002013),(2,5,'finals',26,0.000271),(2,5,'finals',27,0.00053),(2,5,'finals',28,0.00025),(2,5,'finals',29,0.000261),
(2,5,'finals',30,0.009703999999999999),(2,5,'finals',31,0.0003),(2,5,'finals',32,0.0003),(2,5,'finals',33,0.000281),
(2,5,'finals',34,0.10136099999999999),(2,5,'finals',35,0.002003),(2,5,'finals',36,0.002273),(2,5,'finals',37,0.0005409999999999999),
(2,5,'finals',38,0.0005409999999999999),(2,5,'finals',39,0.00029099999999999997),(2,5,'finals',40,0.00027),(2,5,'finals',41,0.010556),
(2,5,'finals',42,0.00029),(2,5,'finals',43,0.00029),(2,5,'finals',44,0.010015),(2,5,'finals',45,0.002043),(2,5,'finals',46,0.000551),
(2,5,'finals',47,0.000521),(2,5,'finals',48,0.00037999999999999997),(2,5,'finals',49,0.0019119999999999999),(2,5,'finals',50,0.012168),
(2,5,'finals',51,0.01332),(2,5,'finals',52,0.000531),(2,5,'finals',53,0.000651),(2,5,'finals',54,0.01329),(2,5,'finals',55,0.0026539999999999997),
(2,5,'finals',56,0.003375),(2,5,'finals',57,0.002865),(2,5,'finals',58,0.01351),(2,5,'finals',59,0.012298),(2,5,'finals',60,0.002414),
(2,5,'finals',61,0.00041999999999999996),(2,5,'finals',62,0.000421),(2,5,'finals',63,0.0028439999999999997),(2,5,'finals',64,0.000421),
(2,5,'finals',65,0.00066),(2,5,'finals',66,0.000421),(2,5,'finals',67,0.002874),(2,5,'finals',68,0.000701),(2,5,'finals',69,0.001993),
(2,5,'finals',70,0.010125),(2,5,'finals',71,0.010185),(2,5,'finals',72,0.000531),(2,5,'finals',73,0.009805),
(2,5,'finals',74,0.009873999999999999),(2,5,'finals',75,0.009604),(2,5,'finals',76,0.0005909999999999999),(2,5,'finals',77,0.001923),
(2,5,'finals',78,0.001903),(2,5,'finals',79,0.00028),(2,5,'finals',80,0.015533),(2,5,'finals',81,0.000511),(2,5,'finals',82,0.000531),
(2,5,'finals',83,0.00028),(2,5,'finals',84,0.00028),(2,5,'finals',85,0.000281),(2,5,'finals',86,0.0021839999999999997),(2,5,'finals',87,0.012469),
(2,5,'finals',88,0.000461),(2,5,'finals',89,0.012589),(2,5,'finals',90,0.000491),(2,5,'finals',91,0.012098),
(2,5,'finals',92,0.011857999999999999),(2,5,'finals',93,0.00047099999999999996),(2,5,'finals',94,0.00043),(2,5,'finals',95,0.00047),
(2,5,'finals',96,0.000401),(2,5,'finals',97,0.01351),(2,5,'finals',98,0.010114999999999999),(2,5,'finals',99,0.0003),
(2,5,'screening',0,0.0031149999999999997),(2,5,'screening',1,0.0025729999999999998),(2,5,'screening',2,0.0027949999999999997),
(2,5,'screening',3,0.002594),(2,5,'screening',4,0.012208),(2,5,'screening',5,0.012619),(2,5,'screening',6,0.012358),(2,6,'finals',0,0.010065),
(2,6,'finals',1,0.001042),(2,6,'finals',2,0.01325),(2,6,'finals',3,0.001192),(2,6,'finals',4,0.008543),(2,6,'finals',5,0.0019529999999999999),
(2,6,'finals',6,0.010105),(2,6,'finals',7,0.00052),(2,6,'finals',8,0.001963),(2,6,'finals',9,0.00029099999999999997),(2,6,'finals',10,0.002193),
(2,6,'finals',11,0.00031999999999999997),(2,6,'finals',12,0.002003),(2,6,'finals',13,0.00028),(2,6,'finals',14,0.00028),(2,6,'finals',15,0.00027),
(2,6,'finals',16,0.000281),(2,6,'finals',17,0.001923),(2,6,'finals',18,0.0005409999999999999),(2,6,'finals',19,0.010315),
(2,6,'finals',20,0.000851),(2,6,'finals',21,0.000421),(2,6,'finals',22,0.00041099999999999996),(2,6,'finals',23,0.010154999999999999),
(2,6,'finals',24,0.0003),(2,6,'finals',25,0.00027),(2,6,'finals',26,0.001963),(2,6,'finals',27,0.001993),(2,6,'finals',28,0.000271),
(2,6,'finals',29,0.010265),(2,6,'finals',30,0.00029),(2,6,'finals',31,0.000441),(2,6,'finals',32,0.001963),(2,6,'finals',33,0.00027),
(2,6,'finals',34,0.001903),(2,6,'finals',35,0.00028),(2,6,'finals',36,0.009715),(2,6,'finals',37,0.009604),(2,6,'finals',38,0.001913),
(2,6,'finals',39,0.000301),(2,6,'finals',40,0.008763),(2,6,'finals',41,0.00027),(2,6,'finals',42,0.012008),(2,6,'finals',43,0.009944),
(2,6,'finals',44,0.00029),(2,6,'finals',45,0.00028),(2,6,'finals',46,0.009784),(2,6,'finals',47,0.002484),
(2,6,'finals',48,0.00041999999999999996),(2,6,'finals',49,0.058266),(2,6,'finals',50,0.00047),(2,6,'finals',51,0.00047099999999999996),
(2,6,'finals',52,0.003194),(2,6,'finals',53,0.0023539999999999998),(2,6,'finals',54,0.00047),(2,6,'finals',55,0.000511),
(2,6,'finals',56,0.0005009999999999999),(2,6,'finals',57,0.013219999999999999),(2,6,'finals',58,0.000741),(2,6,'finals',59,0.0007109999999999999),
(2,6,'finals',60,0.000761),(2,6,'finals',61,0.012128),(2,6,'finals',62,0.012719),(2,6,'finals',63,0.000881),
(2,6,'finals',64,0.0026639999999999997),(2,6,'finals',65,0.0026839999999999998),(2,6,'finals',66,0.017686),
(2,6,'finals',67,0.00043099999999999996),(2,6,'finals',68,0.0030949999999999997),(2,6,'finals',69,0.000401),(2,6,'finals',70,0.000281),
(2,6,'finals',71,0.000531),(2,6,'finals',72,0.010055),(2,6,'finals',73,0.00028),(2,6,'finals',74,0.000301),(2,6,'finals',75,0.000531),
(2,6,'finals',76,0.002093),(2,6,'finals',77,0.000271),(2,6,'finals',78,0.00053),(2,6,'finals',79,0.010025),(2,6,'finals',80,0.00029),
(2,6,'finals',81,0.0019019999999999998),(2,6,'finals',82,0.0019119999999999999),(2,6,'finals',83,0.002043),(2,6,'finals',84,0.009574),
(2,6,'finals',85,0.009674),(2,6,'finals',86,0.0003),(2,6,'finals',87,0.00028),(2,6,'finals',88,0.012537999999999999),
(2,6,'finals',89,0.0016829999999999998),(2,6,'finals',90,0.003114),(2,6,'finals',91,0.000461),(2,6,'finals',92,0.00033999999999999997),
(2,6,'finals',93,0.011838),(2,6,'finals',94,0.012948999999999999),(2,6,'finals',95,0.015082),(2,6,'finals',96,0.0032849999999999997),
(2,6,'finals',97,0.00049),(2,6,'finals',98,0.00029099999999999997),(2,6,'finals',99,0.009663999999999999),
(2,6,'screening',0,0.0032749999999999997),(2,6,'screening',1,0.001112),(2,6,'screening',2,0.002724),(2,6,'screening',3,0.002985),
(2,6,'screening',4,0.0026839999999999998),(2,6,'screening',5,0.002724),(2,6,'screening',6,0.0026739999999999997),(3,5,'finals',0,0.011056),
(3,5,'finals',1,0.011567),(3,5,'finals',2,0.008793),(3,5,'finals',3,0.0020529999999999997),(3,5,'finals',4,0.0019529999999999999),
(3,5,'finals',5,0.002043),(3,5,'finals',6,0.011637),(3,5,'finals',7,0.0014219999999999999),(3,5,'finals',8,0.0023829999999999997),
(3,5,'finals',9,0.0029189999999999997),(3,5,'finals',10,0.011316999999999999),(3,5,'finals',11,0.002143),(3,5,'finals',12,0.011708),
(3,5,'finals',13,0.002204),(3,5,'finals',14,0.0020729999999999998),(3,5,'finals',15,0.004066),(3,5,'finals',16,0.002624),
(3,5,'finals',17,0.010916),(3,5,'finals',18,0.001642),(3,5,'finals',19,0.013028999999999999),(3,5,'finals',20,0.012678),
(3,5,'finals',21,0.001292),(3,5,'finals',22,0.011247),(3,5,'finals',23,0.097484),(3,5,'finals',24,0.001032),(3,5,'finals',25,0.002698),
(3,5,'finals',26,0.011146999999999999),(3,5,'finals',27,0.010416),(3,5,'finals',28,0.011557),(3,5,'finals',29,0.012067999999999999),
(3,5,'finals',30,0.001983),(3,5,'finals',31,0.001442),(3,5,'finals',32,0.002093),(3,5,'finals',33,0.011517),
(3,5,'finals',34,0.0022429999999999998),(3,5,'finals',35,0.010636),(3,5,'finals',36,0.010735999999999999),(3,5,'finals',37,0.001883),
(3,5,'finals',38,0.001867),(3,5,'finals',39,0.0023079999999999997),(3,5,'finals',40,0.010416),(3,5,'finals',41,0.002209),
(3,5,'finals',42,0.001557),(3,5,'finals',43,0.0016519999999999998),(3,5,'finals',44,0.010306),(3,5,'finals',45,0.010655),
(3,5,'finals',46,0.002033),(3,5,'finals',47,0.011696999999999999),(3,5,'finals',48,0.009073999999999999),(3,5,'finals',49,0.010584999999999999),
(3,5,'finals',50,0.002234),(3,5,'finals',51,0.003545),(3,5,'finals',52,0.010605999999999999),(3,5,'finals',53,0.010706),
(3,5,'finals',54,0.011016),(3,5,'finals',55,0.010116),(3,5,'finals',56,0.005849),(3,5,'finals',57,0.011536999999999999),
(3,5,'finals',58,0.0037259999999999997),(3,5,'finals',59,0.0041659999999999996),(3,5,'finals',60,0.0012619999999999999),(3,5,'finals',61,0.012078),
(3,5,'finals',62,0.003825),(3,5,'finals',63,0.002995),(3,5,'finals',64,0.0012519999999999999),(3,5,'finals',65,0.002404),
(3,5,'finals',66,0.0015019999999999999),(3,5,'finals',67,0.002519),(3,5,'finals',68,0.0025499999999999997),(3,5,'finals',69,0.011656999999999999),
(3,5,'finals',70,0.010947),(3,5,'finals',71,0.002644),(3,5,'finals',72,0.0015019999999999999),(3,5,'finals',73,0.001472),
(3,5,'finals',74,0.001903),(3,5,'finals',75,0.011287),(3,5,'finals',76,0.0014429999999999998),(3,5,'finals',77,0.00292),
(3,5,'finals',78,0.004077),(3,5,'finals',79,0.001382),(3,5,'finals',80,0.001722),(3,5,'finals',81,0.011748),
(3,5,'finals',82,0.0020989999999999997),(3,5,'finals',83,0.0013419999999999999),(3,5,'finals',84,0.010896),(3,5,'finals',85,0.012317999999999999),
(3,5,'finals',86,0.011205999999999999),(3,5,'finals',87,0.0032749999999999997),(3,5,'finals',88,0.002663),(3,5,'finals',89,0.0029449999999999997),
(3,5,'finals',90,0.0022329999999999997),(3,5,'finals',91,0.003034),(3,5,'finals',92,0.003646),(3,5,'finals',93,0.002554),
(3,5,'finals',94,0.003325),(3,5,'finals',95,0.001763),(3,5,'finals',96,0.001462),(3,5,'finals',97,0.0020529999999999997),
(3,5,'finals',98,0.004006),(3,5,'finals',99,0.0015119999999999999),(3,5,'screening',0,0.010905999999999999),
(3,5,'screening',1,0.010494999999999999),(3,5,'screening',2,0.010626),(3,5,'screening',3,0.010145),(3,5,'screening',4,0.010324999999999999),
(3,5,'screening',5,0.010454999999999999),(3,5,'screening',6,0.002894),(3,6,'finals',0,0.010015),(3,6,'finals',1,0.010306),
(3,6,'finals',2,0.001522),(3,6,'finals',3,0.010466),(3,6,'finals',4,0.010967),(3,6,'finals',5,0.001022),(3,6,'finals',6,0.009714),
(3,6,'finals',7,0.010405),(3,6,'finals',8,0.011047),(3,6,'finals',9,0.010003999999999999),(3,6,'finals',10,0.000481),(3,6,'finals',11,0.010876),
(3,6,'finals',12,0.010055),(3,6,'finals',13,0.001392),(3,6,'finals',14,0.013689999999999999),(3,6,'finals',15,0.001046),(3,6,'finals',16,0.00058),
(3,6,'finals',17,0.011127),(3,6,'finals',18,0.0028539999999999998),(3,6,'finals',19,0.000851),(3,6,'finals',20,0.0009609999999999999),
(3,6,'finals',21,0.010785999999999999),(3,6,'finals',22,0.000531),(3,6,'finals',23,0.000521),(3,6,'finals',24,0.000521),
(3,6,'finals',25,0.010986),(3,6,'finals',26,0.0016029999999999998),(3,6,'finals',27,0.010065),(3,6,'finals',28,0.000581),
(3,6,'finals',29,0.0034449999999999997),(3,6,'finals',30,0.001122),(3,6,'finals',31,0.002974),(3,6,'finals',32,0.010816),
(3,6,'finals',33,0.010785999999999999),(3,6,'finals',34,0.011446999999999999),(3,6,'finals',35,0.000521),(3,6,'finals',36,0.010005),
(3,6,'finals',37,0.010976),(3,6,'finals',38,0.009845),(3,6,'finals',39,0.010496),(3,6,'finals',40,0.009774999999999999),
(3,6,'finals',41,0.001222),(3,6,'finals',42,0.0006709999999999999),(3,6,'finals',43,0.010445999999999999),(3,6,'finals',44,0.009734),
(3,6,'finals',45,0.010385),(3,6,'finals',46,0.009403),(3,6,'finals',47,0.009995),(3,6,'finals',48,0.000481),(3,6,'finals',49,0.002804),
(3,6,'finals',50,0.002319),(3,6,'finals',51,0.011576999999999999),(3,6,'finals',52,0.001382),(3,6,'finals',53,0.010575),
(3,6,'finals',54,0.009895),(3,6,'finals',55,0.0021379999999999997),(3,6,'finals',56,0.000972),(3,6,'finals',57,0.000882),
(3,6,'finals',58,0.010154999999999999),(3,6,'finals',59,0.000821),(3,6,'finals',60,0.000821),(3,6,'finals',61,0.010646),
(3,6,'finals',62,0.000731),(3,6,'finals',63,0.011718),(3,6,'finals',64,0.010154999999999999),(3,6,'finals',65,0.0023539999999999998),
(3,6,'finals',66,0.000721),(3,6,'finals',67,0.003034),(3,6,'finals',68,0.002804),(3,6,'finals',69,0.010565),
(3,6,'finals',70,0.009923999999999999),(3,6,'finals',71,0.010946),(3,6,'finals',72,0.001102),(3,6,'finals',73,0.0007109999999999999),
(3,6,'finals',74,0.0007509999999999999),(3,6,'finals',75,0.010586),(3,6,'finals',76,0.010465),(3,6,'finals',77,0.016485),
(3,6,'finals',78,0.000781),(3,6,'finals',79,0.002964),(3,6,'finals',80,0.000842),(3,6,'finals',81,0.0016279999999999999),
(3,6,'finals',82,0.0028339999999999997),(3,6,'finals',83,0.002314),(3,6,'finals',84,0.0009209999999999999),(3,6,'finals',85,0.002464),
(3,6,'finals',86,0.0023929999999999997),(3,6,'finals',87,0.012688999999999999),(3,6,'finals',88,0.010796),(3,6,'finals',89,0.001367),
(3,6,'finals',90,0.002293),(3,6,'finals',91,0.0018219999999999998),(3,6,'finals',92,0.011507),(3,6,'finals',93,0.010575),
(3,6,'finals',94,0.051236),(3,6,'finals',95,0.011786999999999999),(3,6,'finals',96,0.010946),(3,6,'finals',97,0.002219),
(3,6,'finals',98,0.000771),(3,6,'finals',99,0.002554),(3,6,'screening',0,0.0038959999999999997),(3,6,'screening',1,0.002784),
(3,6,'screening',2,0.002544),(3,6,'screening',3,0.002914),(3,6,'screening',4,0.002614),(3,6,'screening',5,0.002734),(3,6,'screening',6,0.002614),
(4,5,'finals',0,0.08097),(4,5,'finals',1,0.081622),(4,5,'finals',2,0.078166),(4,5,'finals',3,0.15601199999999998),(4,5,'finals',4,0.084045),
(4,5,'finals',5,0.072187),(4,5,'screening',0,0.143333),(4,5,'screening',1,0.121671),(4,5,'screening',2,0.118376),(4,5,'screening',3,0.121029),
(4,5,'screening',4,0.116713),(4,5,'screening',5,0.10724),(4,5,'screening',6,0.104696),(4,6,'finals',0,0.028072),
(4,6,'finals',1,0.025186999999999998),(4,6,'finals',2,0.025137999999999997),(4,6,'finals',3,0.026799),(4,6,'finals',4,0.026289),
(4,6,'finals',5,0.025949),(4,6,'finals',6,0.027680999999999997),(4,6,'finals',7,0.025838),(4,6,'finals',8,0.02728),(4,6,'finals',9,0.026569),
(4,6,'finals',10,0.026178999999999997),(4,6,'finals',11,0.025879),(4,6,'finals',12,0.02694),(4,6,'finals',13,0.026459999999999997),
(4,6,'finals',14,0.026678999999999998),(4,6,'screening',0,0.032868999999999995),(4,6,'screening',1,0.028051999999999997),
(4,6,'screening',2,0.031487),(4,6,'screening',3,0.030344999999999997),(4,6,'screening',4,0.029483),(4,6,'screening',5,0.030906),
(4,6,'screening',6,0.031096);
CREATE TABLE finalists (
  run_id           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  place            INTEGER NOT NULL,  -- 1 is the winner
  configuration_id INTEGER NOT NULL,
  time_ms          REAL NOT NULL CHECK (time_ms > 0),  -- the median of the finals' samples
  low_ms           REAL NOT NULL,                      -- its 95% interval
  high_ms          REAL NOT NULL,
  samples          INTEGER NOT NULL,
  PRIMARY KEY (run_id, place)
) WITHOUT ROWID;
INSERT INTO finalists VALUES(1,1,1,0.0016079999999999998374,0.0015829999999999999887,0.0037759999999999998426,100);
INSERT INTO finalists VALUES(1,2,2,0.0020934999999999998748,0.00083099999999999992449,0.0030839999999999999358,100);
INSERT INTO finalists VALUES(2,1,5,0.00065550000000000004964,0.00053100000000000000498,0.002043000000000000111,100);
INSERT INTO finalists VALUES(2,2,6,0.0014374999999999999757,0.00052999999999999998067,0.0019929999999999999799,100);
INSERT INTO finalists VALUES(3,1,5,0.00296999999999999955,0.0024039999999999998869,0.0040769999999999998949,100);
INSERT INTO finalists VALUES(3,2,6,0.0030039999999999997259,0.0023189999999999998808,0.010003999999999999004,100);
INSERT INTO finalists VALUES(4,1,6,0.02645999999999999741,0.025878999999999999226,0.026939999999999998669,15);
INSERT INTO finalists VALUES(4,2,5,0.081296000000000007146,0.072187000000000001165,0.15601199999999998402,6);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('runs',4);
CREATE INDEX tunings_by_device ON tunings (device_id);
CREATE INDEX runs_by_tuning ON runs (tuning_id);
CREATE UNIQUE INDEX results_current ON results (tuning_id, configuration_id) WHERE superseded = 0;
CREATE INDEX results_by_time ON results (tuning_id, time_ms, configuration_id)
  WHERE superseded = 0 AND status = 'ok' AND vetted = 1;
CREATE INDEX results_by_configuration ON results (configuration_id, status);
CREATE VIEW current_tunings AS
SELECT t.id, s.name AS space, d.name AS device, d.driver, t.problem, t.cache, s.verified, t.finals_id
FROM tunings t
JOIN spaces s ON s.id = t.space_id
JOIN devices d ON d.id = t.device_id
WHERE s.id = (SELECT id FROM spaces WHERE name = s.name ORDER BY used_at DESC, fingerprint LIMIT 1);
CREATE VIEW current_results AS
SELECT t.space, t.device, t.driver, t.problem, t.cache, t.verified, c.parameters, r.status, f.place,
       coalesce(f.time_ms, r.time_ms) AS time_ms, f.low_ms, f.high_ms, x.detail, t.id AS tuning_id
FROM current_tunings t
JOIN results r ON r.tuning_id = t.id AND r.superseded = 0
JOIN configurations c ON c.id = r.configuration_id
LEFT JOIN finalists f ON f.run_id = t.finals_id AND f.configuration_id = c.id AND r.status = 'ok'
LEFT JOIN failures x ON x.result_id = r.id;
CREATE VIEW winners AS
SELECT space, device, driver, problem, cache, verified, parameters, time_ms, low_ms, high_ms
FROM (SELECT *, min(place) FROM current_results WHERE place IS NOT NULL GROUP BY tuning_id);
ALTER TABLE results ADD COLUMN elapsed_s REAL;
ALTER TABLE finalists ADD COLUMN timeline TEXT;
ALTER TABLE spaces ADD COLUMN imported INTEGER NOT NULL DEFAULT 0;
CREATE TABLE imports (run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, format, file, digest, verified);
COMMIT;
