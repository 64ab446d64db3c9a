CREATE TABLE texts (
    id        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    document  BIGINT NOT NULL,
    is_public BIGINT NOT NULL,
    hash      BIGINT NOT NULL,
    passages  TEXT NOT NULL,
    words     TSVECTOR NOT NULL
);
CREATE INDEX texts_by_document ON texts (document);

-- Every search reads the whole list of pending words.
CREATE INDEX texts_by_word ON texts USING gin (words) WITH (gin_pending_list_limit = 512);
