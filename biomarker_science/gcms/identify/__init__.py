"""From the peaks that a PLS-DA model leans on to their spectra and likely compounds.

    peaks.find -> spectra.measure -> report.of

Only workers import these modules.
"""
