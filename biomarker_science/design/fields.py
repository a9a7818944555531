"""A column of the bank's table, which a design can filter, match or compare on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from biomarker_science.refusal import Refusal

Kind = Literal["number", "date", "category"]


@dataclass(frozen=True)
class Field:
    """Its cells are floats, naive timestamps or text, by `kind`; null where not recorded."""

    name: str
    label: str
    kind: Kind
    of_specimen: bool = False

    @property
    def in_a_sentence(self) -> str:
        """The label, in lower case unless it starts with an abbreviation such as PSA."""
        is_word = self.label.split()[0][1:].islower()
        return self.label[0].lower() + self.label[1:] if is_word else self.label


def hours_between(start: pd.Series, end: pd.Series) -> pd.Series:
    return (end - start).dt.total_seconds() / 3600


def field_named(name: str, fields: Sequence[Field], setting: str) -> Field:
    known = {field.name: field for field in fields}
    if name.lower() not in known:
        raise Refusal(f'There is no field "{name}". Use: {", ".join(known)}.', field=setting)
    return known[name.lower()]
