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
