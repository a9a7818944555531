"""The whole study as files."""
