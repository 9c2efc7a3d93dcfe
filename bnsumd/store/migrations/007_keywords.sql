-- The stems that say most about a story and its report. Older stories have none, and go by their leads.
ALTER TABLE stories ADD COLUMN keywords TEXT NOT NULL DEFAULT '';
