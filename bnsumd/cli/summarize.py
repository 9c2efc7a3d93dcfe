"""The summarize command."""
