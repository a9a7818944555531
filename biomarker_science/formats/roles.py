"""Which readings are ladders and controls rather than specimens."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_CONTROL = r"(control|ctrl|ctl|cntrl|con|ktr|kontrolle)"


def _anywhere(words: str) -> str:
    return rf"(^|[^a-z0-9])({words})\d*($|[^a-z0-9])"


def _alone(words: str) -> str:
    """With nothing beside it but numbers, wells and an extension: `P12 negative` is a person."""
    filler = r"([^a-z]|[a-h]\d\d?)*"
    return rf"^{filler}({words})([^a-z]{filler})?(\.(fsa|hid))?$"


def _control(sign: str, names: str, short: str) -> str:
    spelled_out = rf"{sign}[^a-z0-9]*{_CONTROL}|{_CONTROL}[^a-z0-9]*{sign}"
    return _anywhere(f"{spelled_out}|{names}") + "|" + _alone(f"{sign}|{short}")


_PATTERNS = {
    "ladder": _anywhere("(allelic)?ladder"),
    "reference": r"^reference_([a-p]?\d|[a-h]([^a-z]|$))|pooled[^a-z0-9]*ref",
    "positive_control": _control("pos(itive)?", "k[-_ ]?562|hl[-_ ]?60|9947a|2800m", "pc"),
    "negative_control": _control("neg(ative)?", "ntc|no[-_ ]?template|blank|water|d*h2o", "nc"),
}
_ANY = "|".join(_PATTERNS.values())


def roles(names: pa.Array, sample_types: pa.Array) -> np.ndarray:
    """A role for each name. Instruments call everything "Sample" by default, so names count too."""
    found = np.full(len(names), "sample", dtype=object)
    for texts in (names, sample_types):
        if not pc.max(pc.binary_length(texts)).as_py():
            continue
        lowered = pc.ascii_lower(texts)
        special = np.flatnonzero(_matches(lowered, _ANY))
        for role, pattern in _PATTERNS.items() if len(special) else ():
            found[special[_matches(lowered.take(special), pattern)]] = role
    return found


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
