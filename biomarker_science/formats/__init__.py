"""Bytes in, typed tables out, and back again."""
