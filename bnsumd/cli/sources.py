"""Commands that edit the list of sources."""
