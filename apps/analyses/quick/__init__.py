"""Analyse a table: one file of finished data becomes a study with an open round."""
