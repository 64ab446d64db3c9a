-- All documents append here, and the table has no index, so a commit dirties only its last pages.
CREATE TABLE log (
    position  INTEGER PRIMARY KEY,
    document  INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    author    TEXT NOT NULL,
    agent     TEXT,
    operation TEXT,
    yjs       BLOB NOT NULL,
    changes   TEXT
) STRICT;

-- Trails the log, as does documents.modified_at: both cover positions up to log_indexed.through.
CREATE TABLE log_index (
    document INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (document, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE log_indexed (through INTEGER NOT NULL) STRICT;
INSERT INTO log_indexed VALUES (0);
