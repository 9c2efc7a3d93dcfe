"""Transcripts and everything that needs words."""
