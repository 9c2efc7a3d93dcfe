"""The daemon: a light parent that polls, schedules and serves, and the jobs that its workers run."""
