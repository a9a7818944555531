"""A column as a marker's results, bounds included, or as a qualitative test's calls."""

from dataclasses import dataclass

import numpy as np

from biomarker_science.analyses import columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.general import values
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed
from biomarker_science.stats import bounds

# More words than this are a measurement, not a call.
MOST_WORDS = 12
CALLS = (values.POSITIVE, values.NEGATIVE)
NO_CALLS = (values.EQUIVOCAL, values.INVALID)


@dataclass(frozen=True)
class Reading:
    """`written` is NaN where there is no result. `ranked` ties what bounds leave unordered."""

    name: str
    written: np.ndarray
    side: np.ndarray
    ranked: np.ndarray
    limits: bounds.Limits

    @property
    def bounds(self) -> int:
        return int(np.count_nonzero(self.side))

    @property
    def tied(self) -> int:
        """Measured values that rank with the bounds."""
        return int(((self.side == 0) & (np.abs(self.ranked - self.written) > 0)).sum())


@dataclass(frozen=True)
class Calls:
    """`words` are the values taken as positive, then those taken as negative."""

    name: str
    called: np.ndarray
    positive: np.ndarray
    words: tuple[list[str], list[str]]


def marker(data: Dataset, column: str) -> Reading:
    value = columns.numbers(data, column).to_numpy()
    side = np.zeros(len(value), dtype=int)
    if qualifier := columns.first_column(data, f"{column}_qualifier"):
        signs = columns.texts(data.table[qualifier])
        odd = signs[~signs.isin(bounds.SIDES)]
        columns.refuse_cells(data, qualifier, odd, "A qualifier is <, >, ≤, ≥ or blank.")
        side = signs.map(bounds.SIDES).to_numpy(dtype=int) * ~np.isnan(value)
        value = bounds.exclusive(value, side, signs.isin(bounds.INCLUSIVE).to_numpy())
    return Reading(data.label(column), value, side, *bounds.ranked(value, side))


def _meaning(key: str) -> str:
    digits = {"1": values.POSITIVE, "0": values.NEGATIVE, "-": values.NEGATIVE}
    return digits.get(key) or values.understand(key).word


def calls(data: Dataset, column: str, named_positive: list[str]) -> Calls:
    """The usual words are understood. Any other, such as atypical, needs the user's decision."""
    text = columns.groups(data.table[column])
    keys = {word: columns.key(word) for word in sorted(text.unique())}
    no_call = columns.placeholders(keys.values())
    no_call |= {key for key in keys.values() if _meaning(key) in NO_CALLS}
    named = set(map(columns.key, named_positive))
    keys = {word: key for word, key in keys.items() if key in named or key not in no_call}
    name = data.label(column)
    if len(keys) > MOST_WORDS:
        raise Refusal(
            f"{name} has {len(keys):,} different values, so it is not a qualitative test. "
            "Compare it as another marker.",
            field="test",
        )
    unknown = [word for word, key in keys.items() if _meaning(key) not in CALLS]
    if unknown and not named:
        raise Refusal(
            f"{name} holds {listed(unknown)}. List the values that count as positive, or just "
            '"positive" if none of these does. The rest will count as negative.',
            field="test_positive",
        )
    plainly = [word for word, key in keys.items() if _meaning(key) == values.POSITIVE]
    positive = [word for word, key in keys.items() if key in named or word in plainly]
    negative = [word for word in keys if word not in positive]
    return Calls(
        name, text.isin(keys).to_numpy(), text.isin(positive).to_numpy(), (positive, negative)
    )


def check_named(data: Dataset, tests: list[str], named_positive: list[str]) -> None:
    """A misspelt value would silently turn its samples negative. The usual words may be absent."""
    held = {
        columns.key(word) for test in tests for word in columns.texts(data.table[test]).unique()
    }
    for word in named_positive:
        if (key := columns.key(word)) not in held and _meaning(key) != values.POSITIVE:
            message = f'No qualitative test has the value "{word}". Check its spelling.'
            raise Refusal(message, field="test_positive")
