"""A revealed round's whole story, as one file that needs no network."""
