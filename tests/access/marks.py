"""Every value that the blind protects, and who may see it."""

import re
from dataclasses import dataclass

from apps.assays.models import Result, Run, Upload
from apps.randomization.models import Aliquot
from apps.randomization.models.key import WaveSeed
from apps.specimens.models import Participant, Specimen, Visit
from tests.access.matrix import CENTER, WHEN
from tests.access.study import LABS
from tests.world import CASE, CONTROL

SITES = {"zzNorth": "site", "zzSouth": "other_site"}
# As many characters of a ratio as no other number shares.
DIGITS = 11


@dataclass(frozen=True)
class Mark:
    kind: str
    place: str
    seen_by: frozenset[str]


def _of_the_clinic(world):
    everywhere = frozenset({*CENTER, *SITES.values()})
    for kind, value in [("outcome", CASE), ("outcome", CONTROL), ("visit", "zzbaseline")]:
        yield value, Mark(kind, "", everywhere)
    yield "zzValidation", Mark("cohort", "", everywhere)
    for site, own in SITES.items():
        seen_by = frozenset({*CENTER, own})
        people = Participant.objects.filter(study=world.study, site__name=site)
        visits = Visit.objects.filter(participant__in=people)
        specimens = Specimen.objects.filter(visit__in=visits)
        yield site, Mark("site", site, seen_by)
        for kind, rows, field, also in [
            ("participant", people, "code", set()),
            ("stage", visits.exclude(stage=""), "stage", set()),
            ("barcode", specimens, "barcode", {"repository"}),
            ("participant ID", people, "pk", set()),
            ("visit ID", visits, "pk", set()),
            ("specimen ID", specimens, "pk", set()),
        ]:
            for value in rows.values_list(field, flat=True):
                yield str(value), Mark(kind, site, seen_by | also)


def _of_the_bench(state, round, lab):
    center = CENTER if state in WHEN["revealed"] else ()
    seen_by, place = frozenset({LABS[lab], "qc_reviewer", *center}), f"{lab}, {state} round"
    aliquots, uploads, runs = (
        model.objects.filter(round=round, lab__name=lab) for model in (Aliquot, Upload, Run)
    )
    for kind, rows, field, also in [
        ("code", aliquots, "code", {"repository"}),
        ("tube label", aliquots, "tubes__label", {"repository"}),
        ("aliquot ID", aliquots, "pk", set()),
        ("upload ID", uploads, "pk", set()),
        ("run ID", runs, "pk", set()),
        ("file name", runs, "name", set()),
        ("file hash", runs, "file", set()),
    ]:
        for value in rows.values_list(field, flat=True):
            yield str(value), Mark(kind, place, seen_by | also)
    for ratio in Result.objects.filter(aliquot__in=aliquots).values_list("value", flat=True):
        if len(repr(ratio)) > DIGITS + 4:
            yield repr(ratio)[:DIGITS], Mark("result", place, seen_by)


def marks_of(world):
    marks = dict(_of_the_clinic(world))
    for state, round in world.rounds.items():
        for lab in LABS:
            marks.update(_of_the_bench(state, round, lab))
        for seed in WaveSeed.objects.filter(wave__round=round).values_list("seed", flat=True):
            marks[seed] = Mark("seed", f"{state} round", frozenset())
    return marks


def found_in(texts, values):
    """Those of `values` that stand in any text, in any letter case."""
    words = set()
    for text in texts:
        words.update(re.findall(r"[\w.-]{4,}", text))
    together = " ".join(words).lower()
    return {value for value in values if value.lower() in together}


def leaks(answers, marks, who):
    """The first place at which `who` is shown each kind of value that is not theirs."""
    forbidden = [value for value, mark in marks.items() if who not in mark.seen_by]
    first = {}
    for value in sorted(found_in((answer.text for answer in answers.values()), forbidden)):
        where = next(at for at, answer in answers.items() if value.lower() in answer.text.lower())
        first.setdefault(marks[value], f"{marks[value].kind} ({marks[value].place}) at {where}")
    return list(first.values())
