"""Where recordings come from: feeds, folders, streams and sound cards."""
