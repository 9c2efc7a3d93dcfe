"""Commands that try a configuration or a feed."""
