"""The devices command."""
