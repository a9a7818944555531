"""Lists of scanned or typed names."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from biomarker_science.design.codes import is_label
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
    # A blind code may be typed without its hyphens; a barcode's are the study's own affair.
    unhyphenated = {name.replace("-", ""): name for name in by_name if is_label(name.upper())}
    found, problems = {}, []
    for row, name in enumerate(names, 1):
        typed = name.lower()
        known_as = typed if typed in by_name else unhyphenated.get(typed.replace("-", ""), typed)
        item = by_name.get(known_as)
        if message := unknown if item is None else objection(item):
            problems.append(Problem(message, row, field, name))
        elif item is not None:
            found[known_as] = item
    if problems:
        raise Refusal(problems)
    return list(found.values())
