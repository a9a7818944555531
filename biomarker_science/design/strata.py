"""What controls are matched on, such as `race`, `age by 5` or `collected_at by 6 months`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns
from biomarker_science.design.fields import Field, field_named
from biomarker_science.refusal import Refusal
from biomarker_science.report import display

RULE = re.compile(r"(\S+)(?:\s+by\s+(\d{1,9}(?:\.\d{1,6})?)\s*(?:(year|month)s?)?)?", re.I)
MONTHS_IN = {"year": 12, "month": 1}
MOST_MONTHS = 1200
NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class Banding:
    """Bands start at multiples of `width`, which for a date is in months. None: exact values."""

    field: Field
    width: float | None

    def bands(self, values: pd.Series) -> pd.Series:
        """Each value's band, as something that sorts; null where it is not recorded."""
        if self.field.kind == "category":
            text = columns.groups(values)
            return text.mask(text == "")
        if self.field.kind == "date":
            values = values.dt.year * 12 + values.dt.month - 1
        # Rounded, since 0.3 / 0.1 falls just short of 3.
        return (values / self.width).round(9) // 1 if self.width else values

    def label(self, band: str | float) -> str:
        if isinstance(band, str):
            return band
        if np.isnan(band):
            return NOT_RECORDED
        if not self.width:
            return display.number(band)
        low, high = band * self.width, (band + 1) * self.width
        if self.field.kind == "number":
            return f"{display.number(low)} to under {display.number(high)}"
        ends = [divmod(int(month), 12) for month in (low, high - 1)]
        whole_years = self.width % 12 == 0
        names = [str(year) if whole_years else f"{year}-{month + 1:02d}" for year, month in ends]
        return " to ".join(dict.fromkeys(names))


def _parse(text: str, fields: Sequence[Field]) -> Banding:
    def refusal(cause: str) -> Refusal:
        return Refusal(f'"{text}": {cause}', field="match")

    if not (match := RULE.fullmatch(text.strip())):
        raise refusal("Write a field, with any band after it, as in race or age by 5.")
    field, unit = field_named(match[1], fields, "match"), (match[3] or "").lower()
    width = float(match[2]) if match[2] else None
    if width == 0:
        raise refusal("A band must be wider than 0.")
    if field.kind == "date":
        months = (width or 0) * MONTHS_IN.get(unit, 0)
        if not 1 <= months <= MOST_MONTHS or months % 1:
            raise refusal(
                f"A date needs a band of whole months, up to {MOST_MONTHS // 12} years, as in "
                f"{field.name} by 2 years or by 6 months."
            )
        return Banding(field, months)
    if field.kind == "category" and width:
        raise refusal(f"Only numbers and dates have bands. Write {field.name} alone.")
    if unit and (field.name, unit) != ("age", "year"):
        raise refusal(f"A number's band is in its own unit. Write {field.name} by {match[2]}.")
    return Banding(field, width)


def parse(rules: Sequence[str], fields: Sequence[Field]) -> list[Banding]:
    bandings = [_parse(text, fields) for text in rules]
    if len({banding.field for banding in bandings}) < len(bandings):
        raise Refusal("A field is named twice. Keep one of its lines.", field="match")
    return bandings


def stratify(rows: pd.DataFrame, bandings: Sequence[Banding]) -> tuple[np.ndarray, list[list[str]]]:
    """Each row's stratum, numbered from 0 in order, and each stratum's label for each field."""
    codes, labels = [np.zeros(len(rows), int)], []
    for banding in bandings:
        bands = banding.bands(rows[banding.field.name])
        of_rows, distinct = pd.factorize(bands, sort=True, use_na_sentinel=False)
        codes.append(of_rows)
        labels.append([banding.label(band) for band in distinct])
    strata, numbers = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
    return numbers, [[names[c] for names, c in zip(labels, s[1:], strict=True)] for s in strata]
