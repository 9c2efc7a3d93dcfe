-- The user's word on what belongs in a summary. By position, so that it outlives a new analysis.
CREATE TABLE marks (
    recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    keep INTEGER NOT NULL,
    PRIMARY KEY (recording_id, start)
) WITHOUT ROWID;
