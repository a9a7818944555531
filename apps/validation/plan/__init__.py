"""A round's primary analysis, registered before its lock."""
