"""Commands about the feed's address."""
