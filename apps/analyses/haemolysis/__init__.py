"""Red-cell dilution series. They belong to an assay, and hold no participant's material."""
