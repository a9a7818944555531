"""Spectral libraries, and the compounds behind a GC-MS classifier."""
