-- The migration from format 2 to format 3.

-- A hash of the digest, the elites, the last metrics, the last encoder and the run's inputs, so that those can be checked alone.
ALTER TABLE run ADD COLUMN map_checksum TEXT;

-- The state of each emitter that has one: a version byte, then postcard.
CREATE TABLE emitter_states (name TEXT PRIMARY KEY, state BLOB NOT NULL) STRICT;

-- The fixed terrains, if the run has any. The blob is that of `terrains`.
CREATE TABLE fixed_terrains (id INTEGER PRIMARY KEY, name TEXT NOT NULL, heights BLOB NOT NULL) STRICT;

-- How each pair's episode went, and how the pair was created. A pair that an earlier format stored has no row.
CREATE TABLE outcomes (
    pair INTEGER PRIMARY KEY REFERENCES pairs ON DELETE CASCADE,
    ending TEXT NOT NULL, -- caught, finished or timeout
    grounded_steps INTEGER NOT NULL,
    motor_work REAL NOT NULL, -- in joules
    turns REAL NOT NULL,
    clearance REAL NOT NULL, -- this and the next two are in metres
    jump_height REAL NOT NULL,
    elevation REAL NOT NULL,
    emitter TEXT,
    terrain_parent INTEGER, -- the pair that its terrain comes from, if that is not its parent
    checksum INTEGER NOT NULL -- of this row, which the digest does not cover
) STRICT;

-- A map has up to four dimensions. The bin along one that it lacks is 0.
ALTER TABLE insertions ADD COLUMN bin_2 INTEGER NOT NULL DEFAULT 0;
ALTER TABLE insertions ADD COLUMN bin_3 INTEGER NOT NULL DEFAULT 0;

-- The key's columns come first, or the integrity check of SQLite 3.40 reports false errors.
ALTER TABLE elites RENAME TO old_elites;
CREATE TABLE elites (
    bin_0 INTEGER NOT NULL,
    bin_1 INTEGER NOT NULL,
    bin_2 INTEGER NOT NULL DEFAULT 0,
    bin_3 INTEGER NOT NULL DEFAULT 0,
    pair INTEGER NOT NULL UNIQUE REFERENCES pairs,
    PRIMARY KEY (bin_0, bin_1, bin_2, bin_3)
) STRICT, WITHOUT ROWID;
INSERT INTO elites SELECT bin_0, bin_1, 0, 0, pair FROM old_elites;
DROP TABLE old_elites;

ALTER TABLE rebinned RENAME TO old_rebinned;
CREATE TABLE rebinned (
    after_iteration INTEGER NOT NULL REFERENCES trainings,
    bin_0 INTEGER NOT NULL,
    bin_1 INTEGER NOT NULL,
    bin_2 INTEGER NOT NULL DEFAULT 0,
    bin_3 INTEGER NOT NULL DEFAULT 0,
    pair INTEGER NOT NULL REFERENCES pairs,
    PRIMARY KEY (after_iteration, bin_0, bin_1, bin_2, bin_3)
) STRICT, WITHOUT ROWID;
INSERT INTO rebinned SELECT after_iteration, bin_0, bin_1, 0, 0, pair FROM old_rebinned;
DROP TABLE old_rebinned;
CREATE INDEX rebinned_by_pair ON rebinned (pair);
