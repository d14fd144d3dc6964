-- Format 3 adds these to the tables of schema.sql. Formats 1 and 2 of a breeding run are the same.

ALTER TABLE verdicts ADD unseen TEXT NOT NULL DEFAULT '[]'; -- a JSON list of the positions that got no label
ALTER TABLE verdicts ADD focus INTEGER; -- the position of a pick of which the next page shows variations

-- Each tick on a card, stored when it is made. A page's ticks become picks when any judge submits the page.
CREATE TABLE ticks (
    generation INTEGER NOT NULL,
    artifact INTEGER NOT NULL REFERENCES artifacts,
    name TEXT NOT NULL, -- of the person
    UNIQUE (generation, artifact, name)
) STRICT;
