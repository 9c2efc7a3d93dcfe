"""Broadcast news summaries in the broadcasters' own voices."""
