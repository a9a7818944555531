"""Making a frozen model from a table, and scoring a table with one."""
