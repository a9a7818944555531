"""Any test that gives a number, or a positive or negative reading, for each of its analytes."""
