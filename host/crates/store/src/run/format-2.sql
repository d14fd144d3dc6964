-- The migration from format 1 to format 2.

-- The ID of the pair's first ancestor, or NULL if that is unknown or the row was written in format 1.
ALTER TABLE pairs ADD COLUMN founder INTEGER;

-- Where retrials have several rounds, each pair that has passed any.
CREATE TABLE retrials (
    pair INTEGER PRIMARY KEY REFERENCES pairs ON DELETE CASCADE,
    round_count INTEGER NOT NULL,
    retained REAL NOT NULL -- the mean fraction of its fitness that it retained in their perturbed episodes
) STRICT;

-- The lineages that MAP-Elites trains, from the best.
CREATE TABLE lineages (
    position INTEGER PRIMARY KEY,
    pair INTEGER NOT NULL REFERENCES pairs, -- its founder
    generation_count INTEGER NOT NULL,
    score REAL NOT NULL,
    is_training INTEGER NOT NULL,
    parents TEXT NOT NULL -- the genomes of its next generation's parents, from the best, with spaces between them
) STRICT;
CREATE INDEX lineages_by_pair ON lineages (pair);
