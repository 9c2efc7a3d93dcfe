"""The commands. Each imports heavy libraries only when it runs, so that the light ones start fast."""
