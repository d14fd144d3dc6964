-- Format 1 of a run. A pair is a solution: a creature on a terrain.

-- One row.
CREATE TABLE IF NOT EXISTS run (
    format_version INTEGER NOT NULL,
    physics_version INTEGER NOT NULL,
    search_version INTEGER NOT NULL,
    config TEXT NOT NULL, -- every setting, as TOML
    config_hash TEXT NOT NULL, -- of the three versions and that text
    digest TEXT NOT NULL -- of all the other tables
) STRICT;

CREATE TABLE IF NOT EXISTS terrains (
    id INTEGER PRIMARY KEY, -- the evaluation in which it first appeared
    height REAL NOT NULL, -- the paper's first measure, of the whole terrain
    steepness REAL NOT NULL, -- and its second
    difficulty INTEGER NOT NULL, -- also of the whole terrain
    cppn_nodes INTEGER NOT NULL,
    cppn BLOB NOT NULL, -- a version byte, then postcard, or nothing if no network drew it
    heights BLOB NOT NULL -- a version byte, then 200 little-endian 32-bit integers of 2^-22 m
) STRICT;

-- Every pair that a table below names.
CREATE TABLE IF NOT EXISTS pairs (
    id INTEGER PRIMARY KEY, -- the number of its evaluation, from 1
    parent INTEGER, -- NULL in the first iteration; under MAP-Elites, always a row of this table: an elite, or a lineage's founder
    iteration INTEGER NOT NULL,
    genome TEXT NOT NULL,
    terrain INTEGER NOT NULL REFERENCES terrains,
    fitness REAL NOT NULL,
    steps INTEGER NOT NULL,
    modules INTEGER NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS pairs_by_terrain ON pairs (terrain);

-- In a run with a preference model, one row: the estimator, as a version byte and then postcard.
CREATE TABLE IF NOT EXISTS taste (model BLOB NOT NULL) STRICT;

-- And its chance that each pair is liked.
CREATE TABLE IF NOT EXISTS likings (
    pair INTEGER PRIMARY KEY REFERENCES pairs ON DELETE CASCADE,
    liking REAL NOT NULL
) STRICT;

-- Where a pair lies along a dimension that is measured during its episode, or by the program that made the run.
CREATE TABLE IF NOT EXISTS measured (
    pair INTEGER NOT NULL REFERENCES pairs ON DELETE CASCADE,
    axis INTEGER NOT NULL, -- 0 or 1
    numerator INTEGER NOT NULL,
    denominator INTEGER NOT NULL,
    PRIMARY KEY (pair, axis)
) STRICT, WITHOUT ROWID;

-- What that program added to the search, as JSON.
CREATE TABLE IF NOT EXISTS additions (position INTEGER PRIMARY KEY, description TEXT NOT NULL) STRICT;

-- And its objective for each pair, if it has one.
CREATE TABLE IF NOT EXISTS objectives (
    pair INTEGER PRIMARY KEY REFERENCES pairs ON DELETE CASCADE,
    objective REAL NOT NULL
) STRICT;

-- The initial solutions, if the run was given any. The blobs are those of `terrains`.
CREATE TABLE IF NOT EXISTS founders (
    id INTEGER PRIMARY KEY,
    genome TEXT NOT NULL,
    cppn BLOB NOT NULL,
    heights BLOB NOT NULL
) STRICT;

-- What waits for a retrial, or what POET or novelty search breeds from, and the latter's archive.
CREATE TABLE IF NOT EXISTS population (
    position INTEGER PRIMARY KEY,
    is_active INTEGER NOT NULL,
    pair INTEGER NOT NULL REFERENCES pairs
) STRICT;
CREATE INDEX IF NOT EXISTS population_by_pair ON population (pair);

-- Every entry into the map. They happened in the order of their pairs.
CREATE TABLE IF NOT EXISTS insertions (
    pair INTEGER PRIMARY KEY REFERENCES pairs,
    bin_0 INTEGER NOT NULL,
    bin_1 INTEGER NOT NULL
) STRICT;

-- Each training of a learned map's autoencoder.
CREATE TABLE IF NOT EXISTS trainings (
    after_iteration INTEGER PRIMARY KEY, -- 0 for the first
    terrains INTEGER NOT NULL, -- how many it learned
    loss REAL NOT NULL, -- its mean squared error on them
    weights BLOB NOT NULL -- a version byte, then the network as ambler_kernel::autoencoder lays it out
) STRICT;

-- With latent dimensions, what leads from that network's code to the map: a version byte, then postcard.
CREATE TABLE IF NOT EXISTS projections (
    after_iteration INTEGER PRIMARY KEY REFERENCES trainings ON DELETE CASCADE,
    projection BLOB NOT NULL
) STRICT;

-- The whole map as each training left it.
CREATE TABLE IF NOT EXISTS rebinned (
    after_iteration INTEGER NOT NULL REFERENCES trainings,
    bin_0 INTEGER NOT NULL,
    bin_1 INTEGER NOT NULL,
    pair INTEGER NOT NULL REFERENCES pairs,
    PRIMARY KEY (after_iteration, bin_0, bin_1)
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS rebinned_by_pair ON rebinned (pair);

CREATE TABLE IF NOT EXISTS elites (
    bin_0 INTEGER NOT NULL,
    bin_1 INTEGER NOT NULL,
    pair INTEGER NOT NULL UNIQUE REFERENCES pairs,
    PRIMARY KEY (bin_0, bin_1)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS reference (
    bin_0 INTEGER NOT NULL,
    bin_1 INTEGER NOT NULL,
    pair INTEGER NOT NULL UNIQUE REFERENCES pairs,
    PRIMARY KEY (bin_0, bin_1)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS found (pair INTEGER PRIMARY KEY REFERENCES pairs) STRICT;
CREATE TABLE IF NOT EXISTS solved (pair INTEGER PRIMARY KEY REFERENCES pairs) STRICT;

-- The metrics after each iteration.
CREATE TABLE IF NOT EXISTS history (
    iterations INTEGER PRIMARY KEY,
    evaluations INTEGER NOT NULL,
    num_elites INTEGER NOT NULL,
    coverage REAL NOT NULL,
    qd_score REAL NOT NULL,
    obj_max REAL NOT NULL,
    obj_mean REAL NOT NULL,
    reference_coverage REAL NOT NULL,
    reference_qd_score REAL NOT NULL,
    found INTEGER NOT NULL,
    solved INTEGER NOT NULL
) STRICT;
