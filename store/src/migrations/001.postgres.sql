-- The end of each document's log. Whoever appends locks this row.
CREATE TABLE heads (
    document    BIGINT PRIMARY KEY,
    position    BIGINT NOT NULL DEFAULT 0,
    modified_at BIGINT NOT NULL DEFAULT 0,
    last_tool   BIGINT NOT NULL DEFAULT 0,
    -- A pod whose tool call keeps losing races gets a turn, for which other pods' tools wait.
    turn_of     BIGINT NOT NULL DEFAULT 0,
    turn_until  TIMESTAMPTZ NOT NULL DEFAULT '-infinity'
) WITH (fillfactor = 50);

-- A document's positions are 1, 2, 3 and so on, with no gaps after its checkpoint.
CREATE TABLE log (
    document  BIGINT NOT NULL,
    position  BIGINT NOT NULL,
    at        BIGINT NOT NULL,
    author    TEXT NOT NULL,
    agent     TEXT,
    operation TEXT,
    yjs       BYTEA NOT NULL,
    changes   TEXT,
    page      BIGINT NOT NULL DEFAULT -1,
    PRIMARY KEY (document, position)
);

-- Each pod's latest commit, so that one whose answer was lost is looked up and not repeated.
CREATE TABLE commits (
    writer  BIGINT PRIMARY KEY,
    number  BIGINT NOT NULL,
    outcome TEXT NOT NULL DEFAULT '',
    at      TIMESTAMPTZ NOT NULL DEFAULT now()
) WITH (fillfactor = 10);
