"""What an analysis returns. Pages, JSON, spreadsheets and the offline file are made from it."""

from biomarker_science.report.model import Cell, Column, Figure, Format, Repeat, Report, Table

__all__ = ["Cell", "Column", "Figure", "Format", "Repeat", "Report", "Table"]
