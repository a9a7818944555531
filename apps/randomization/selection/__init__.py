"""Case-control sets drawn from the bank, and the design check."""
