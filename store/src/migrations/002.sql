-- What an entry changed is found by replaying the log.
ALTER TABLE log DROP COLUMN changes;

ALTER TABLE tokens ADD COLUMN scope TEXT NOT NULL DEFAULT 'write';
UPDATE tokens SET scope = 'admin' WHERE kind = 'session';
UPDATE tokens SET scope = 'read' WHERE is_read_only <> 0;
ALTER TABLE tokens DROP COLUMN is_read_only;

CREATE INDEX documents_by_time ON documents (workspace, modified_at, key) WHERE deleted_at IS NULL;

-- Comments, suggestions and named versions.
CREATE TABLE annotations (
    document   INTEGER NOT NULL,
    id         TEXT NOT NULL,
    kind       TEXT NOT NULL,
    author     TEXT NOT NULL,
    agent      TEXT,
    at         INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    closing    TEXT,
    json       TEXT NOT NULL,
    body       BLOB NOT NULL,
    UNIQUE (document, id)
) STRICT;

-- The files that are kept for something beside a document's content.
CREATE TABLE pins (
    document INTEGER NOT NULL,
    holder   TEXT NOT NULL,
    hash     TEXT NOT NULL,
    PRIMARY KEY (document, holder, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX pins_by_hash ON pins (hash);

CREATE TABLE feed (
    workspace TEXT NOT NULL,
    number    INTEGER NOT NULL,
    document  INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    author    TEXT NOT NULL,
    agent     TEXT,
    kind      TEXT NOT NULL,
    json      TEXT NOT NULL,
    UNIQUE (workspace, number)
) STRICT;
CREATE INDEX feed_by_document ON feed (document);

-- The last number that has expired from each workspace's feed.
CREATE TABLE feed_starts (workspace TEXT PRIMARY KEY, number INTEGER NOT NULL) STRICT;

-- Documents that have changed since they were indexed.
CREATE TABLE stale (document INTEGER PRIMARY KEY, since INTEGER NOT NULL) STRICT;
INSERT INTO stale SELECT key, 0 FROM documents WHERE deleted_at IS NULL;

CREATE TABLE indexed (
    document   INTEGER PRIMARY KEY,
    through    INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL, -- The latest that holds nothing after `through`.
    fields     TEXT NOT NULL
) STRICT;

-- What a document can be selected by, such as `tag:plan`.
CREATE TABLE facets (
    document  INTEGER NOT NULL,
    facet     TEXT NOT NULL,
    workspace TEXT NOT NULL,
    PRIMARY KEY (document, facet)
) STRICT, WITHOUT ROWID;
CREATE INDEX facets_by_name ON facets (workspace, facet);

CREATE TABLE publications (
    document    INTEGER PRIMARY KEY,
    workspace   TEXT NOT NULL,
    path        TEXT, -- One that is shared by link has none.
    secret      TEXT NOT NULL UNIQUE,
    title       TEXT NOT NULL,
    at          INTEGER NOT NULL,
    modified_at INTEGER NOT NULL,
    bytes       INTEGER NOT NULL,
    page        TEXT NOT NULL,
    markdown    TEXT NOT NULL,
    passages    TEXT NOT NULL,
    UNIQUE (workspace, path)
) STRICT;

-- Its stamp rises whenever one of a workspace's publications comes or goes.
CREATE TABLE sites (workspace TEXT PRIMARY KEY, stamp INTEGER NOT NULL) STRICT;
