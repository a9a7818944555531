"""What only a qPCR round has at the bench: its panel, plates, plate maps and absorbances."""
