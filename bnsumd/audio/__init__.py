"""Decoding, encoding and loudness."""
