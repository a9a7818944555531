"""Simulated studies, loaded through the same services and workers as real ones."""
