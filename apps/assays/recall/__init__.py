"""Calling a round again under a new assay version."""
