CREATE TABLE documents (
    key          INTEGER PRIMARY KEY,
    workspace    TEXT NOT NULL,
    id           TEXT NOT NULL,
    owner        TEXT,
    owner_name   TEXT,
    shares       TEXT NOT NULL,
    folder       TEXT NOT NULL,
    reshared     INTEGER NOT NULL DEFAULT 0, -- Rises across the table whenever those four change.
    reshares     INTEGER NOT NULL DEFAULT 0,
    saves        INTEGER NOT NULL DEFAULT 0,
    name         TEXT NOT NULL,
    canvas_pages INTEGER NOT NULL,
    prose_pages  INTEGER NOT NULL,
    details      TEXT NOT NULL DEFAULT '',
    bytes        INTEGER NOT NULL DEFAULT 0,
    created_at   INTEGER NOT NULL,
    modified_at  INTEGER NOT NULL,
    deleted_at   INTEGER,
    UNIQUE (workspace, id)
) STRICT;
CREATE INDEX documents_by_reshared ON documents (reshared);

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

-- Lists that editors keep for a whole workspace.
CREATE TABLE shelves (
    workspace TEXT NOT NULL,
    name      TEXT NOT NULL,
    version   INTEGER NOT NULL,
    json      TEXT NOT NULL,
    PRIMARY KEY (workspace, name)
) STRICT;

CREATE TABLE accounts (
    name     TEXT PRIMARY KEY,
    password TEXT -- An Argon2 hash. An account without one signs in through the provider.
) STRICT;

CREATE TABLE members (
    workspace TEXT NOT NULL,
    name      TEXT NOT NULL,
    role      TEXT NOT NULL,
    PRIMARY KEY (name, workspace)
) STRICT;

CREATE TABLE workspaces_without_agents (workspace TEXT PRIMARY KEY) STRICT;

CREATE TABLE tokens (
    id           TEXT PRIMARY KEY,
    secret_hash  BLOB UNIQUE, -- A JWT has none.
    kind         TEXT NOT NULL,
    name         TEXT NOT NULL,
    workspace    TEXT NOT NULL,
    role         TEXT NOT NULL,
    is_read_only INTEGER NOT NULL,
    folders      TEXT NOT NULL,
    app          TEXT,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL
) STRICT;
CREATE INDEX tokens_by_name ON tokens (name);

CREATE TABLE revocations (
    number INTEGER PRIMARY KEY,
    id     TEXT NOT NULL UNIQUE,
    at     INTEGER NOT NULL
) STRICT;

-- Invitations, codes, refresh tokens and the like, by the hash of their secret.
CREATE TABLE tickets (
    hash       BLOB PRIMARY KEY,
    json       TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX tickets_by_expiry ON tickets (expires_at);

CREATE TABLE signing_keys (
    id         TEXT PRIMARY KEY,
    pem        TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
