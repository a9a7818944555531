"""Peaks of spectra: finding them, aligning them across spectra, and measuring them."""
