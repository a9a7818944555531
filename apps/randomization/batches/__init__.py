"""Plate maps and instrument sample lists."""
