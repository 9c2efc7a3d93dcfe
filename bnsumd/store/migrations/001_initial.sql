-- Times are Unix seconds. Positions and lengths are samples at 16 kHz.

CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- A row outlives its place in the configuration, so that a source added again repeats nothing.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    locator TEXT NOT NULL,                 -- a digest of the address, which may hold a secret
    active INTEGER NOT NULL DEFAULT 1,     -- configured and not paused
    tried_at REAL,
    succeeded_at REAL,
    due_at REAL NOT NULL DEFAULT 0,        -- of the next poll
    barred_until REAL NOT NULL DEFAULT 0,  -- its server asked to be left alone
    failures INTEGER NOT NULL DEFAULT 0,   -- in a row
    failing_since REAL,
    error TEXT,
    alerted INTEGER NOT NULL DEFAULT 0,    -- the webhook was told of this run of failures
    warning TEXT,                          -- it works, but badly: dead air, clipping
    rolling INTEGER NOT NULL DEFAULT 0,    -- looks like a rolling newscast
    poll_state TEXT,                       -- JSON: validators and a moved address
    memory TEXT NOT NULL DEFAULT '[]'      -- JSON: its anchors' voices
);

CREATE TABLE editions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,             -- of its files, less the extension
    notice INTEGER NOT NULL,               -- it only tells of an outage
    published_at REAL NOT NULL,
    entry TEXT NOT NULL,                   -- JSON: what the feed says of it
    online INTEGER NOT NULL DEFAULT 1,     -- its files are still there
    announced INTEGER NOT NULL DEFAULT 0   -- the webhook was told
);
CREATE INDEX editions_online ON editions (published_at) WHERE online;

-- Each time that the waiting stories were dealt with, whether or not an edition came of it.
CREATE TABLE rounds (
    slot REAL,                             -- the configured time that it served, if any
    held_at REAL NOT NULL
);

-- An episode of a feed, a file in a folder, or an unbroken take of live audio.
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- names its files, so never used twice
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    state TEXT NOT NULL CHECK (state IN ('announced', 'stored', 'live', 'analysed', 'failed', 'skipped')),
    title TEXT NOT NULL,
    link TEXT,                             -- the full episode, safe to publish
    aired_at REAL NOT NULL,                -- of its first sample
    added_at REAL NOT NULL,
    path TEXT,                             -- of its audio, from the data folder; none once cleaned up
    digest TEXT,                           -- of its bytes
    attempts INTEGER NOT NULL DEFAULT 0,   -- at the present stage
    due_at REAL NOT NULL DEFAULT 0,        -- of the next attempt
    error TEXT,
    reported INTEGER NOT NULL DEFAULT 0,   -- an edition has told of its failure
    length INTEGER NOT NULL DEFAULT 0,
    is_news INTEGER NOT NULL DEFAULT 1,
    settled INTEGER NOT NULL DEFAULT 0,    -- what starts before here has had its turn in an edition
    words TEXT CHECK (words IN ('wanted', 'done', 'failed'))
);
CREATE INDEX recordings_by_source ON recordings (source_id, aired_at);
CREATE INDEX recordings_by_state ON recordings (state, due_at);
CREATE INDEX recordings_by_digest ON recordings (digest) WHERE digest IS NOT NULL;
CREATE INDEX recordings_on_disk ON recordings (added_at) WHERE path IS NOT NULL;
CREATE INDEX recordings_wanting_words ON recordings (aired_at) WHERE words = 'wanted';

-- Apart from `recordings`, so that listing those reads no large values.
CREATE TABLE analyses (
    recording_id INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    analysis TEXT NOT NULL,                -- JSON
    transcript TEXT                        -- JSON
);

-- A story waits while it has no fate. Until then a new analysis replaces it, under a new id.
CREATE TABLE stories (
    id INTEGER PRIMARY KEY,
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start INTEGER NOT NULL,
    lead_end INTEGER NOT NULL,
    end INTEGER NOT NULL,
    stops TEXT NOT NULL,                   -- JSON
    confidence REAL NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    meaning TEXT NOT NULL,                 -- of the text: a vector in base 64, or empty
    fate TEXT,                             -- 'chosen', or why not
    edition_id INTEGER REFERENCES editions ON DELETE SET NULL,
    clip_start INTEGER,                    -- what was played, if chosen
    clip_end INTEGER
);
CREATE INDEX stories_by_recording ON stories (recording_id, start);
CREATE INDEX stories_by_edition ON stories (edition_id);
CREATE INDEX stories_waiting ON stories (recording_id) WHERE fate IS NULL;

-- Every item that a feed has shown, taken or not.
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    episode TEXT NOT NULL,                 -- JSON: as the latest poll gave it
    recording_id INTEGER REFERENCES recordings ON DELETE SET NULL
);
CREATE INDEX episodes_by_source ON episodes (source_id);
CREATE INDEX episodes_by_recording ON episodes (recording_id) WHERE recording_id IS NOT NULL;

-- Each state of a user's file that has been dealt with. A row outlives its file, which may come back.
CREATE TABLE folder_files (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    path BLOB NOT NULL,                    -- file names need not be text
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    digest TEXT NOT NULL,                  -- of its bytes
    tail TEXT NOT NULL,                    -- of its last bytes, to tell growth from replacement
    recording_id INTEGER REFERENCES recordings ON DELETE SET NULL
);
CREATE INDEX folder_files_by_path ON folder_files (source_id, path);
CREATE INDEX folder_files_by_digest ON folder_files (source_id, digest);
CREATE INDEX folder_files_by_recording ON folder_files (recording_id) WHERE recording_id IS NOT NULL;

-- The user's word on what belongs in a summary. By position, so that it outlives a new analysis.
CREATE TABLE marks (
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    keep INTEGER NOT NULL,
    PRIMARY KEY (recording_id, start)
) WITHOUT ROWID;

-- What recent recordings sound like. Written once and read in order, which is kind to an SD card.
CREATE TABLE fingerprints (
    recording_id INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    length INTEGER NOT NULL,
    keys BLOB NOT NULL,                    -- before `frames`, so that a scan reads none of those
    frames BLOB NOT NULL
);

-- Two stretches that are the same sound. Whether either is dropped is for planning to say.
CREATE TABLE repeats (
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    other_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    shift INTEGER NOT NULL                 -- to add, to reach the same sound in the other
);
CREATE INDEX repeats_by_recording ON repeats (recording_id);
CREATE INDEX repeats_by_other ON repeats (other_id);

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
