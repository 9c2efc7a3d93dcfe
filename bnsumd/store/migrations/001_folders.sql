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
