"""The one way to say no to an input, whether it came from a page, the API or a command."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

ROWS_NAMED = 8


@dataclass(frozen=True)
class Problem:
    """A cause, and where it is. `row` is a file's line, or a place in a list counted from 1."""

    message: str
    row: int | None = None
    field: str | None = None
    # Kept apart from the message so that like problems group.
    value: str | None = None


@dataclass(frozen=True)
class ProblemGroup:
    field: str | None
    message: str
    problems: list[Problem]

    @property
    def places(self) -> str:
        """Such as `rows 4 ("n/k"), 9 ("x") and 12 more`."""
        named = [
            " ".join(
                ([] if p.row is None else [str(p.row)])
                + ([] if p.value is None else [f'("{p.value}")'])
            )
            for p in self.problems[:ROWS_NAMED]
        ]
        text = ", ".join(filter(None, named))
        if (more := len(self.problems) - ROWS_NAMED) > 0:
            text += f" and {more:,} more"
        if self.problems[0].row is None:
            return text
        return f"{'row' if len(self.problems) == 1 else 'rows'} {text}"

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.field, self.places]))
        return f"{place}: {self.message}" if place else self.message


class Refusal(Exception):
    """Bad input, or a step that is not allowed now. Its text is safe to show to its sender."""

    def __init__(
        self, problems: str | Iterable[Problem], *, field: str | None = None, source: str = ""
    ) -> None:
        self.problems = (
            [Problem(problems, field=field)] if isinstance(problems, str) else list(problems)
        )
        self.source = source
        super().__init__(self.problems)

    def groups(self) -> list[ProblemGroup]:
        like: dict[tuple[str | None, str], list[Problem]] = defaultdict(list)
        for problem in self.problems:
            like[problem.field, problem.message].append(problem)
        return [ProblemGroup(field, message, found) for (field, message), found in like.items()]

    def __str__(self) -> str:
        prefix = f"{self.source}: " if self.source else ""
        return "\n".join(f"{prefix}{group}" for group in self.groups())
