"""Questions about a record, a run or a suspected swap."""
