"""GC-MS injections: carry-over into blanks, and the internal standard's drift."""
