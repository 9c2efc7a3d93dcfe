-- What can be found: a recording's title, a story's lead, or a few lines of the rest.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    text TEXT NOT NULL,
    starts TEXT NOT NULL                   -- JSON: [character, position] of each line; none for a title
);
CREATE INDEX passages_by_recording ON passages (recording_id);

-- Marks (M*) count as letters, or the vowel signs of Indic scripts would cut each word to pieces.
CREATE VIRTUAL TABLE search USING fts5 (
    text, content = passages, content_rowid = id,
    tokenize = "unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO search (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO search (search, rowid, text) VALUES ('delete', old.id, old.text);
END;
