"""Tubes on their way: aliquoting, labels, shipments, receipt and replacement."""
