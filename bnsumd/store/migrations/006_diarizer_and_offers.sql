ALTER TABLE diarizations RENAME listener TO diarizer;

-- An episode used to have one transcript's address, and now has a list of offers. A feed that has not changed
-- is not read again, so the old address would be lost.
UPDATE episodes
SET episode = json_insert(
    episode, '$.transcripts', json_array(json_object('url', json_extract(episode, '$.transcript_url')))
)
WHERE json_valid(episode) AND json_extract(episode, '$.transcript_url') IS NOT NULL;
UPDATE episodes SET episode = json_remove(episode, '$.transcript_url') WHERE json_valid(episode);
