"""The filled cells of one or more columns, each knowing where it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biomarker_science.formats.grid import strip
from biomarker_science.refusal import Problem


def _spellings(*words: str) -> pa.Array:
    cases = (product(*({c.lower(), c.upper()} for c in word)) for word in words)
    return pa.array(["".join(letters) for word in cases for letters in word])


EMPTY = pa.array([""])
# How R, Excel, pandas, SQL and SAS write "no value".
MISSING = _spellings("", "NA", "N/A", "n.a.", "#N/A", "<NA>", "NaN", "NaT", "NULL", ".")
# Among numbers and dates a dash does too. Among yes and no it could mean no.
MISSING_OR_DASH = pa.concat_arrays([MISSING, pa.array(["-", "--", "–", "—"])])

# Stripping and looking up every cell costs more than parsing the file did. A cell needs neither
# unless it starts or ends with one of these bytes.
_BYTES = np.arange(256)
_ODD_END = ~np.isin(_BYTES, range(ord("!"), ord("~") + 1))
_ODD_START = _ODD_END | np.isin(
    _BYTES, [word.encode()[0] for word in MISSING_OR_DASH.to_pylist() if word]
)


def stack(columns: Sequence[pa.Array], missing: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The stripped cells that are not `missing`, and their places in the columns end to end."""
    stacked = pa.concat_arrays([*columns, pa.array([], pa.string())])
    _, offset_buffer, data = stacked.buffers()
    offsets = np.frombuffer(offset_buffer, dtype=np.int32, count=len(stacked) + 1)
    places = np.flatnonzero(offsets[1:] != offsets[:-1])
    # Empty cells take no bytes, so leaving out their offsets leaves them out.
    offsets = np.append(offsets.take(places), offsets[-1])
    text = pa.StringArray.from_buffers(len(places), pa.py_buffer(offsets), data)
    content = np.frombuffer(data, dtype=np.uint8)
    starts, ends = content.take(offsets[:-1]), content.take(offsets[1:] - 1)
    if not (_ODD_START.take(starts).any() or _ODD_END.take(ends).any()):
        return text, places
    text = strip(text)
    keep = ~pc.is_in(text, missing).to_numpy(zero_copy_only=False)
    return text.filter(keep), places[keep]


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

    def among(self, words: Sequence[str]) -> np.ndarray:
        return pc.is_in(self.text, pa.array(words, pa.string())).to_numpy(zero_copy_only=False)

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
