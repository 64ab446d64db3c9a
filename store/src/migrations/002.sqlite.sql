CREATE TABLE texts (
    id        INTEGER PRIMARY KEY,
    document  INTEGER NOT NULL,
    is_public INTEGER NOT NULL,
    hash      INTEGER NOT NULL,
    passages  TEXT NOT NULL
) STRICT;
CREATE INDEX texts_by_document ON texts (document);

-- Words arrive split and folded, so the plainest tokenizer does.
CREATE VIRTUAL TABLE words USING fts5 (title, body, content = '', contentless_delete = 1, tokenize = 'ascii');
CREATE TRIGGER forget_words AFTER DELETE ON texts BEGIN DELETE FROM words WHERE rowid = old.id; END;
