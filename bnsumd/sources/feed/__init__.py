"""Podcast feeds: fetching, reading, choosing episodes and downloading them. Nothing here keeps state."""
