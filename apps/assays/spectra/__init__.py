"""SELDI-TOF at the bench: the viewer, quality ratings and pooled reference spots."""
