"""Which tube each reading of a run came from, going by its name or by a sample sheet."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from biomarker_science.design.codes import find_codes, mistyped, valid_codes
from biomarker_science.design.layouts import BLANK, REFERENCE
from biomarker_science.refusal import Refusal

SAMPLE = "sample"
# A letter that runs on into digits is a well, such as B01, and not a tube.
_SUFFIX = re.compile(r"[-_ .–]*([A-Z]+)(?![A-Z0-9])")
_WHOLE_CODE = re.compile(r"(?<![A-Z0-9])[A-Z0-9]{4}-[A-Z0-9]{4}(?![A-Z0-9])")


class Target(NamedTuple):
    code: str
    tube: str


@dataclass(frozen=True)
class SheetLine:
    """A person's word on the readings called `sample`. What is left empty is read off the name."""

    sample: str
    code: str = ""
    tube: str = ""
    group: str = ""
    role: str = ""


class Match(NamedTuple):
    """`targets` is empty for a control, and for a sample that cannot be placed, for `cause`."""

    role: str
    targets: tuple[Target, ...] = ()
    group: str = ""
    cause: str = ""
    by_sheet: bool = False


class Matcher:
    """`codes` are those shipped to the lab; `tubes` maps each suffix to its specimen type."""

    def __init__(
        self, codes: Collection[str], tubes: Mapping[str, str], sheet: Iterable[SheetLine] = ()
    ) -> None:
        self.codes, self.tubes = codes, tubes
        self.words = {word.upper(): tube for tube, kind in tubes.items() for word in (kind, tube)}
        kinds = "|".join(re.escape(kind.upper()) for kind in tubes.values())
        self._tube_word = re.compile(f"(?<![A-Z])(?:{kinds})(?![A-Z])")
        self.sheet: dict[str, list[SheetLine]] = defaultdict(list)
        for line in sheet:
            self.sheet[line.sample.casefold()].append(line)
        self.used: set[str] = set()

    def target(self, *texts: str) -> Target:
        """The one code and tube that `texts` name; a Refusal gives the cause if they don't."""
        whole = "|".join(texts).upper()
        found = find_codes(whole, self.codes)
        if not found:
            slip = mistyped(whole, self.codes)
            if slip is None:
                raise Refusal("There is no code of your lab's in this.")
            hint = f" Did you mean {slip[1]}?" if slip[1] else ""
            raise Refusal(f'"{slip[0]}" is not a code shipped to your lab in this round.{hint}')
        code = found[0][0]
        if len(found) > 1 and len(codes := {code for code, _ in found}) > 1:
            raise Refusal(f"This names several codes: {', '.join(sorted(codes))}.")
        if len(self.tubes) == 1:
            return Target(code, next(iter(self.tubes)))
        tubes = {self.words[word] for word in self._tube_word.findall(whole)}
        for _, end in found:
            if (suffix := _SUFFIX.match(whole, end)) and suffix[1] in self.words:
                tubes.add(self.words[suffix[1]])
        if len(tubes) != 1:
            ways = " or ".join(f"{code}-{tube} for {kind}" for tube, kind in self.tubes.items())
            raise Refusal(f"It is not clear which tube this is. Write {ways}.")
        return Target(code, tubes.pop())

    def _lines(self, name: str, source: str, file: str) -> list[SheetLine]:
        base = file.rpartition("/")[2]
        # A run file is more exact than a name, which its reruns share.
        of_file = (file, base, base.rpartition(".")[0]) if file else ()
        for spelling in (*of_file, source, source.rpartition(".")[0], name):
            if (key := spelling.casefold()) in self.sheet:
                self.used.add(key)
                return self.sheet[key]
        return []

    def match(self, name: str, source: str, role: str, file: str = "") -> Match:
        """`file` is the path of a file that holds this reading alone."""
        if not (self.sheet and (lines := self._lines(name, source, file))):
            return self.match_name(name, source, role, file)
        group = next((line.group for line in lines if line.group), "")
        if targets := tuple(dict.fromkeys(Target(x.code, x.tube) for x in lines if x.code)):
            return Match(SAMPLE, targets, group, by_sheet=True)
        stated = next((line.role for line in lines if line.role), "")
        if stated and stated != SAMPLE:
            return Match(stated, (), group, by_sheet=True)
        by_name = self.match_name(name, source, stated or role, file)
        return by_name._replace(group=group) if group else by_name

    def _match_file(self, name: str, source: str, role: str, file: str) -> Match:
        """The names in and on the file must agree. A folder counts where they hold no code."""
        *folders, base = file.upper().split("/")
        own = f"{name}|{source}|{base}".upper()
        named = {code for code, _ in find_codes(own, self.codes)}
        if role != SAMPLE and not named:
            return Match(role)
        # No code can spell these words, so "blank after" a code is not taken for that sample.
        if named and (role in (BLANK, REFERENCE) or BLANK.upper() in own):
            other = REFERENCE if role == REFERENCE else BLANK
            return Match(SAMPLE, cause=f"This names both {min(named)} and a {other}. Say which.")
        if named and (strange := valid_codes("|".join(_WHOLE_CODE.findall(own))) - named):
            return Match(
                SAMPLE, cause=f"This names several codes: {', '.join(sorted(named | strange))}."
            )
        # A slip in the file's own name is for a person to settle, whatever its folder says.
        if not named and not mistyped(own, self.codes):
            own = next((f for f in reversed(folders) if find_codes(f, self.codes)), own)
        return self.match_name(own, "", SAMPLE)

    def match_name(self, name: str, source: str, role: str, file: str = "") -> Match:
        """A code outweighs a role guessed from the name, since a code may well spell NTC."""
        if file:
            return self._match_file(name, source, role, file)
        if role != SAMPLE and not find_codes(f"{name}|{source}".upper(), self.codes):
            return Match(role)
        try:
            return Match(SAMPLE, (self.target(name, source),))
        except Refusal as refusal:
            return Match(SAMPLE, cause=str(refusal))

    @property
    def unused(self) -> list[str]:
        """The sheet's names that no reading has had so far."""
        return [lines[0].sample for key, lines in self.sheet.items() if key not in self.used]
