"""The SQLite record of what is done, and the files that it names."""
