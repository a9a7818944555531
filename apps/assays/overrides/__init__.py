"""The review queue, and people's decisions on single calls."""
