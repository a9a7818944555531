"""SELDI-TOF and MALDI-TOF spectra."""
