"""Which markers each injection was run for."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from biomarker_science.assay_kind import RunFile
from biomarker_science.msa.settings import MsaSettings, name_key
from biomarker_science.refusal import Refusal

UNNAMED, NOT_IN_PANEL = -1, -2


def panel_positions(names: pd.Series, settings: MsaSettings) -> np.ndarray:
    """Each name's place in the panel, or UNNAMED or NOT_IN_PANEL."""
    known = {key: i for i, marker in enumerate(settings.markers) for key in marker.spellings}
    codes, written = pd.factorize(names)
    places = [known.get(name_key(name), NOT_IN_PANEL) if name else UNNAMED for name in written]
    return np.array([*places, UNNAMED])[codes]


def covers(
    run: RunFile, groups: Sequence[str], settings: MsaSettings
) -> list[tuple[str, ...] | None]:
    """Named markers cover themselves; unnamed peaks cover the markers of their multiplex."""
    markers, multiplexes = settings.markers, settings.multiplexes
    if unknown := set(groups) - {"", *multiplexes}:
        raise Refusal(
            f'"{min(unknown)}" is not a multiplex of this assay, which has '
            f"{', '.join(multiplexes) or 'none'}.",
            field="multiplex",
        )
    # UNNAMED and NOT_IN_PANEL index two spare columns at the end.
    seen = np.zeros((len(run.readings), len(markers) + 2), dtype=bool)
    seen[run.arrays["reading"].to_numpy(), panel_positions(run.arrays["marker"], settings)] = True
    mentions = {name: _mention(name) for name in multiplexes}
    texts = zip(*(run.readings[c].tolist() for c in ("name", "source", "group")), strict=True)

    def covered(row: bytes, said: frozenset[str]) -> tuple[str, ...] | None:
        named = [m for m, present in zip(markers, row, strict=False) if present]
        tube = None
        if row[UNNAMED] and any(m.size_range for m in markers):
            inferred = {m.multiplex for m in named} - {""}
            clues = (said, inferred, set(multiplexes) or {""})
            tube = next((min(clue) for clue in clues if len(clue) == 1), None)
            if tube is None and not named:
                return None
        return tuple(
            m.name
            for m, present in zip(markers, row, strict=False)
            if present or (m.size_range and m.multiplex == tube)
        )

    answers: dict[tuple[bytes, frozenset[str]], tuple[str, ...] | None] = {}
    found = []
    for row, word, (name, source, panel) in zip(map(bytes, seen), groups, texts, strict=True):
        said = frozenset([word] if word else [])
        if row[UNNAMED] and not word:
            text = f"{name}\n{source}\n{panel}"
            said = frozenset(m for m, mention in mentions.items() if mention(text) or m == panel)
        if (row, said) not in answers:
            answers[row, said] = covered(row, said)
        found.append(answers[row, said])
    return found


def _mention(multiplex: str) -> Callable[[str], object]:
    """A search for MP1 as a word of its own: `x_mp-1.fsa`, but not `MP12` or `AMP1`."""
    characters = [re.escape(c) for c in multiplex if c.isalnum()]
    if len(characters) == 1:
        # A lone B or 1 in a name is as likely to be the tube or a replicate.
        return lambda text: False
    return re.compile(rf"(?<![^\W_]){'[ _.-]?'.join(characters)}(?![^\W_])", re.IGNORECASE).search
