"""Methods that rank what was said, and sharing out the time."""
