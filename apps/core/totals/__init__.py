"""Totals are computed once per change to the tables that they read, and not at each visit."""

from apps.core.totals.remembering import remembered

__all__ = ["remembered"]
