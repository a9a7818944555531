"""The part of the key that the repository's handling adds."""
