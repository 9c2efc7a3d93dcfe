"""From samples to voices and stories. Arrays and values only: no files, network, logging or clock."""
