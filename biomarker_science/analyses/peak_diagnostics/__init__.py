"""Why a classifier of peaks did or did not hold up, after McLerran and others (2008)."""
