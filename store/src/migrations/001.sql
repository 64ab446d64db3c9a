CREATE TABLE documents (
    key          INTEGER PRIMARY KEY,
    workspace    TEXT NOT NULL,
    id           TEXT NOT NULL,
    owner        TEXT,
    shares       TEXT NOT NULL,
    name         TEXT NOT NULL,
    canvas_pages INTEGER NOT NULL,
    prose_pages  INTEGER NOT NULL,
    bytes        INTEGER NOT NULL DEFAULT 0,
    created_at   INTEGER NOT NULL,
    modified_at  INTEGER NOT NULL,
    deleted_at   INTEGER,
    UNIQUE (workspace, id)
) STRICT;

CREATE TABLE checkpoints (
    document INTEGER PRIMARY KEY,
    through  INTEGER NOT NULL,
    yjs      BLOB NOT NULL
) STRICT;

CREATE TABLE bases (
    document INTEGER NOT NULL,
    caller   TEXT NOT NULL,
    number   INTEGER NOT NULL, -- Rises with each of that caller's.
    page     TEXT NOT NULL,
    source   TEXT NOT NULL,
    partial  INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    blocks   BLOB NOT NULL, -- 16 bytes of hash for each
    UNIQUE (document, caller, number)
) STRICT;

CREATE TABLE base_blocks (
    document INTEGER NOT NULL,
    hash     BLOB NOT NULL,
    saved_at INTEGER NOT NULL,
    json     TEXT NOT NULL,
    UNIQUE (document, hash)
) STRICT;

-- The answers to writes that had an idempotency key.
CREATE TABLE receipts (
    workspace TEXT NOT NULL,
    caller    TEXT NOT NULL,
    key       TEXT NOT NULL,
    request   BLOB NOT NULL,
    answer    TEXT NOT NULL,
    at        INTEGER NOT NULL,
    UNIQUE (workspace, caller, key)
) STRICT;

-- A row has no hash while its object is being written.
CREATE TABLE blobs (
    object     TEXT PRIMARY KEY,
    workspace  TEXT NOT NULL,
    hash       TEXT,
    size       INTEGER NOT NULL DEFAULT 0,
    mime_type  TEXT NOT NULL DEFAULT '',
    touched_at INTEGER NOT NULL,
    UNIQUE (workspace, hash)
) STRICT;

-- Once released, a blob is named only by the document's history.
CREATE TABLE blob_refs (
    document    INTEGER NOT NULL,
    hash        TEXT NOT NULL,
    released_at INTEGER,
    PRIMARY KEY (document, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX blob_refs_by_hash ON blob_refs (hash);

CREATE TABLE tokens (
    id          TEXT PRIMARY KEY,
    secret_hash BLOB NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    workspace   TEXT NOT NULL,
    role        TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;

CREATE TABLE revocations (
    number INTEGER PRIMARY KEY,
    id     TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
