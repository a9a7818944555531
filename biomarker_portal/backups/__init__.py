"""A whole portal in one file, and back. It needs no Postgres program, only a connection."""
