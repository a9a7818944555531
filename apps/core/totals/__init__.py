"""Totals are computed once per change to the tables that they read, and not at each visit."""

from apps.core.totals.remembering import count_of, remembered

__all__ = ["count_of", "remembered"]
