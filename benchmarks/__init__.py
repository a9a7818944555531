"""Each heavy job timed beside its peer, in one run, on the same cores and data."""
