"""Dates and times. `01/02/2024` is read only where other cells show which number is the day."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone

import numpy as np

from biomarker_science.formats.cells import Cells
from biomarker_science.refusal import Refusal

NOT_A_DATE = "This is not a date. Write it as 2024-03-31, or with a time as 2024-03-31 14:30."
AMBIGUOUS = "Nothing in the table shows the order of day, month and year. Write it as 2024-03-31."
MIXED = "The column's dates put day and month in different orders. Write them as 2024-03-31."
HALF_CONVERTED = (
    "The spreadsheet took this for a date but left others in the column as text, so it may have "
    "swapped day and month. Check the column against its source and write it as 2024-03-31."
)

ORDERS = frozenset({"dmy", "mdy", "ymd"})
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for spelling in (name, name[:3])
}
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?: ?(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>[0-5]\d))?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|((?:19|20)\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)")
_DAY, _MONTH, _GAP = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})", r"[-/., ]"
_NAMED = [
    re.compile(rf"{_DAY}{_GAP}*{_MONTH}{_GAP}*(?P<y>\d{{4}}|\d\d)"),
    re.compile(rf"{_MONTH}{_GAP}*{_DAY}{_GAP}+(?P<y>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<y>\d{{4}}){_GAP}*{_MONTH}{_GAP}*{_DAY}"),
]

# A text's value under each order with which it is a date.
Meanings = dict[str, datetime]


def _day(year: str, month: str | int, day: str) -> date | None:
    # Two-digit years run from 1969 to 2068, as in POSIX.
    full_year = int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100
    with suppress(ValueError):
        return date(full_year, int(month), int(day))
    return None


def _days(text: str) -> dict[str, date | None]:
    if match := _YEAR_FIRST.fullmatch(text):
        return dict.fromkeys(ORDERS, _day(*filter(None, match.groups())))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, third = match.groups()
        days = {"dmy": _day(third, second, first), "mdy": _day(third, first, second)}
        if len(first) == len(second) == len(third):
            days["ymd"] = _day(first, second, third)
        return days
    for pattern in _NAMED:
        if (match := pattern.fullmatch(text)) and match["m"] in _MONTHS:
            return dict.fromkeys(ORDERS, _day(match["y"], _MONTHS[match["m"]], match["d"]))
    return {}


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * (clock["half"] == "p")
    zone = UTC if clock["utc"] else None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), microsecond, zone)


def _meanings(text: str) -> Meanings:
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    at = time()
    if clock := _CLOCK.search(text):
        text = text[: clock.start()]
        try:
            at = _time(clock)
        except ValueError:
            return {}
    return {order: datetime.combine(day, at) for order, day in _days(text).items() if day}


def _common_orders(meanings: Iterable[Meanings]) -> frozenset[str]:
    return ORDERS.intersection(*filter(None, meanings))


def date_orders(cells: Cells) -> frozenset[str]:
    """The orders that a column allows; all of them unless it holds only dates."""
    meanings = []
    for text in cells.distinct[0]:
        if not (found := _meanings(text)):
            return ORDERS
        meanings.append(found)
    return _common_orders(meanings)


def parse_datetimes(cells: Cells, orders_elsewhere: Callable[[], frozenset[str]]) -> list[datetime]:
    """A datetime a cell. `orders_elsewhere` is asked only if these cells leave a doubt."""
    texts, codes = cells.distinct
    meanings = [_meanings(text) for text in texts]
    orders = _common_orders(meanings)

    def choices(found: Meanings) -> set[datetime]:
        return {found[order] for order in orders or ORDERS if order in found}

    if orders and any(len(choices(found)) > 1 for found in meanings):
        orders = orders & orders_elsewhere() or orders

    messages = {}
    for text, found in zip(texts, meanings, strict=True):
        if not found:
            messages[text] = NOT_A_DATE
        elif not orders and (len(found) < len(ORDERS) or len(choices(found)) > 1):
            messages[text] = MIXED
        elif len(choices(found)) > 1:
            messages[text] = AMBIGUOUS
    if messages:
        raise Refusal(cells.problems_by_text(messages))

    distinct = [choices(found).pop() for found in meanings]
    values = [distinct[code] for code in codes]
    if cells.typed.any() and orders != ORDERS:
        _check_not_half_converted(cells, values)
    return values


def _check_not_half_converted(cells: Cells, values: list[datetime]) -> None:
    """An American Excel turns 01/02/2024 into 2 January and leaves 13/02/2024 as text."""
    days = np.array([value.day for value in values])
    months = np.array([value.month for value in values])
    if (days[cells.typed] <= 12).all() and (
        problems := cells.problems(cells.typed & (days != months), HALF_CONVERTED)
    ):
        raise Refusal(problems)
