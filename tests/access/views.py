"""What someone is shown, in a form that two trials can be compared by."""

import re

_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}")
# Form tokens, paging cursors, and coarse times: in text, and as a workbook's day numbers.
_PASSING = re.compile(
    r'name="csrfmiddlewaretoken" value="\w+"|cursor=[\w%=-]+'
    r"|\d{4}-\d\d-\d\d[T ][\d:]{5,8}(\.\d+)?|<v>\d{5}(\.\d+)?</v>"
)


def _steady(text):
    """Exact times become their order of appearance, which still shows who was changed together."""
    order = {}
    text = _INSTANT.sub(lambda found: f"time {order.setdefault(found[0], len(order))}", text)
    return _PASSING.sub("", text)


def view(answers):
    return {_steady(url): (a.status, _steady(a.text)) for url, a in answers.items()}


def differing(one, other):
    return sorted(url for url in {*one, *other} if one.get(url) != other.get(url))
