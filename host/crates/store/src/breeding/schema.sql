-- format-3.sql extends these tables.

-- One row.
CREATE TABLE run (
    kind TEXT NOT NULL, -- structures or creatures
    physics_version INTEGER NOT NULL,
    breeding_version INTEGER NOT NULL,
    config TEXT NOT NULL, -- every setting, as TOML
    config_hash TEXT NOT NULL, -- of the four before
    digest TEXT NOT NULL, -- of the generations that are saved
    round INTEGER NOT NULL, -- rises with each verdict and each undo, so that a page's picks count once
    estimator TEXT NOT NULL, -- learning, active, or no taste
    first_state BLOB NOT NULL -- as in the table states
) STRICT;

-- With the settings, these decide everything else.
CREATE TABLE verdicts (
    generation INTEGER PRIMARY KEY,
    name TEXT NOT NULL, -- of the person, or of the program
    by_program INTEGER NOT NULL,
    picks TEXT NOT NULL -- a JSON list of positions on the page
) STRICT;

CREATE TABLE generations (
    generation INTEGER PRIMARY KEY, -- from 0
    judge TEXT NOT NULL, -- person, estimator or criterion
    species INTEGER NOT NULL,
    changed_mind INTEGER NOT NULL,
    train_accuracy REAL, -- these four are NULL if no training followed
    train_loss REAL,
    test_accuracy REAL,
    test_loss REAL
) STRICT;

CREATE TABLE artifacts (
    id INTEGER PRIMARY KEY, -- the XXH3 of the postcard
    artifact BLOB NOT NULL -- a version byte, then postcard
) STRICT;

CREATE TABLE candidates (
    generation INTEGER NOT NULL REFERENCES generations ON DELETE CASCADE,
    place INTEGER NOT NULL,
    artifact INTEGER NOT NULL REFERENCES artifacts,
    passes INTEGER NOT NULL, -- the minimum criterion
    estimate REAL, -- an active estimator's, before any verdict
    position INTEGER, -- on the page, if it was shown
    liked INTEGER,
    PRIMARY KEY (generation, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX liked_candidates ON candidates (generation) WHERE liked;

-- The loop's whole state: now, and at each of the last pages, for undoing. Only `resume` needs it.
CREATE TABLE states (
    generation INTEGER PRIMARY KEY,
    has_page INTEGER NOT NULL,
    state BLOB NOT NULL -- a version byte, the XXH3 of the rest in 8 bytes, then postcard
) STRICT;
