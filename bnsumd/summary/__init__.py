"""The summary of a single recording, for `bnsumd summarize` and for Python programs."""
