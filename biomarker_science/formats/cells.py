"""The filled cells of one or more columns, each knowing where it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.refusal import Problem


def _spellings(*words: str) -> pa.Array:
    cases = (product(*({c.lower(), c.upper()} for c in word)) for word in words)
    return pa.array(["".join(letters) for word in cases for letters in word])


# How R, Excel, pandas, SQL and SAS write "no value".
MISSING = _spellings("", "NA", "N/A", "n.a.", "#N/A", "<NA>", "NaN", "NaT", "NULL", ".")


@dataclass(frozen=True)
class Cells:
    """text: stripped. row: places in `lines`. column: places in `headers`.

    typed: the cell was a spreadsheet's number or date, so its text has only one meaning.
    """

    text: pa.Array
    row: np.ndarray
    column: np.ndarray
    typed: np.ndarray
    lines: np.ndarray
    headers: Sequence[str]

    def __len__(self) -> int:
        return len(self.text)

    def where(self, keep: np.ndarray) -> "Cells":
        if keep.all():
            return self
        return replace(
            self,
            text=self.text.filter(keep),
            row=self.row[keep],
            column=self.column[keep],
            typed=self.typed[keep],
        )

    def among(self, words: pa.Array | Sequence[str]) -> np.ndarray:
        words = words if isinstance(words, pa.Array) else pa.array(words, pa.string())
        return pc.is_in(self.text, words).to_numpy(zero_copy_only=False)

    @cached_property
    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The different texts, and each cell's place among them."""
        encoded = self.text.dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    def problems(self, bad: np.ndarray, message: str) -> list[Problem]:
        if not bad.any():
            return []
        found = self.where(bad)
        places = zip(self.lines[found.row].tolist(), found.column.tolist(), strict=True)
        return [
            Problem(message, line, self.headers[column], text[:80])
            for (line, column), text in zip(places, found.text.to_pylist(), strict=True)
        ]

    def problems_by_text(self, messages: Mapping[str, str]) -> list[Problem]:
        """A problem for each cell whose text has a message."""
        return [
            problem
            for message in dict.fromkeys(messages.values())
            for problem in self.problems(
                self.among([text for text in messages if messages[text] == message]), message
            )
        ]
