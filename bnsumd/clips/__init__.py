"""Which part of each story is played, in a summary and in an edition alike."""
