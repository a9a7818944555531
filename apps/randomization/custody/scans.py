"""Lists of scanned or typed names."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from biomarker_science.refusal import Problem, Refusal

T = TypeVar("T")


def look_up(
    names: Iterable[str],
    known: Mapping[str, T],
    field: str,
    unknown: str,
    objection: Callable[[T], str] = lambda found: "",
) -> list[T]:
    """What each name stands for, once. Letter case does not matter; one bad name stops all."""
    by_name = {name.lower(): item for name, item in known.items()}
    found, problems = {}, []
    for row, name in enumerate(names, 1):
        item = by_name.get(name.lower())
        if message := unknown if item is None else objection(item):
            problems.append(Problem(message, row, field, name))
        elif item is not None:
            found[name.lower()] = item
    if problems:
        raise Refusal(problems)
    return list(found.values())
