"""Cq values in a plain table, and miRNAs as a user names them."""

from collections.abc import Iterable, Sequence

import pandas as pd
import pyarrow as pa

from biomarker_science.analyses import columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.formats.cells import MISSING
from biomarker_science.formats.qpcr.values import says_no_cq
from biomarker_science.qpcr.names import key
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

BLANKS = {word.lower() for word in MISSING.to_pylist()}
NOT_A_CQ = "This is not a Cq. Write a number above 0, Undetermined or a bound such as >35."


def decimals(text: pd.Series) -> pd.Series:
    """For numbers that stay under a thousand, where a comma can only be a decimal mark."""
    return pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)


def cq_of(data: Dataset, name: str, limit: float) -> tuple[pd.Series, pd.Series]:
    """The values, and which are non-detects. Those hold the Cq that they are known to exceed."""
    text = columns.texts(data.table[name])
    blank, bound = text.str.lower().isin(BLANKS), text.str.match("[>≥]")
    worded = ~blank & ~bound & says_no_cq(pa.array(text.tolist(), pa.string()))
    if qualifier := columns.first_column(data, f"{name}_qualifier"):
        bound |= columns.texts(data.table[qualifier]).isin([">", "≥"])
    values = decimals(text.str.lstrip(">≥= ")).mask(worded, limit)
    wrong = ~values.between(0, 100, inclusive="right") & ~blank
    columns.refuse_cells(data, name, text[wrong], NOT_A_CQ)
    return values.clip(upper=limit), values.notna() & (bound | (values >= limit))


def named(wanted: Sequence[str], among: Iterable[str], setting: str) -> list[str]:
    known = {key(name): name for name in among}
    for name in wanted:
        if key(name) not in known:
            message = f'"{name}" is not among {listed(known.values())}.'
            raise Refusal(message, field=setting)
    return list(dict.fromkeys(known[key(name)] for name in wanted))
