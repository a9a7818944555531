"""Every value that the blind protects, and who may see it."""

import re
import sys
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Q

from apps.assays.models import Entry, Result, Run, Upload
from apps.coordination.models import Query
from apps.randomization.models import Aliquot, Batch, Selection, Shipment
from apps.randomization.models.key import KeyEntry, WaveSeed
from apps.specimens.models import Participant, Specimen, Visit
from tests.access.matrix import CENTER, WHEN
from tests.access.operations import LABS, WITHDRAWN, words
from tests.access.study import SITES
from tests.world import CASE, CONTROL

# As many characters of a ratio as no other number shares.
DIGITS = 13
# An amount has to stand whole, or it would turn up by chance inside times and statistics.
_AMOUNT = re.compile(r"\d+\.\d{1,6}")


@dataclass(frozen=True)
class Mark:
    """One that is not `listed` is no secret from `seen_by`, but need not be on their pages."""

    kind: str
    place: str
    seen_by: frozenset[str]
    listed: bool = True

    @property
    def state(self):
        """Of the round that it belongs to, if any."""
        return self.place.split()[-2] if self.place.endswith(" round") else ""


def _of_the_center(world):
    center = frozenset(CENTER)
    yield words("selection"), Mark("selection", "", center)
    yield str(Selection.objects.get(study=world.study).pk), Mark("selection ID", "", center)
    yield words("plan"), Mark("plan's notes", "locked round", center)
    yield words("amended"), Mark("amendment's reason", "locked round", center)
    yield words("withdrawal"), Mark("withdrawal's reason", "", frozenset({"monitor"}))


def _of_participants(world):
    everywhere = frozenset({*CENTER, *SITES.values()})
    for kind, value in [("outcome", CASE), ("outcome", CONTROL), ("visit", "zzbaseline")]:
        yield value, Mark(kind, "", everywhere)
    yield "zzValidation", Mark("cohort", "", everywhere)
    for site, own in SITES.items():
        seen_by = frozenset({*CENTER, own})
        people = Participant.objects.filter(study=world.study, site__name=site)
        visits = Visit.objects.filter(participant__in=people)
        specimens = Specimen.objects.filter(visit__in=visits)
        records, tubes = (
            Query.objects.filter(participant__in=people, kind=k) for k in ("record", "specimen")
        )
        yield site, Mark("site", site, seen_by)
        for kind, rows, field, also in [
            ("participant", people, "code", set()),
            ("stage", visits.exclude(stage=""), "stage", set()),
            ("barcode", specimens, "barcode", {"repository"}),
            ("participant ID", people, "pk", set()),
            ("visit ID", visits, "pk", set()),
            ("specimen ID", specimens, "pk", set()),
            ("record query ID", records, "pk", set()),
            ("record query", records, "messages__text", set()),
            ("specimen query ID", tubes, "pk", {"repository"}),
            ("specimen query", tubes, "messages__text", {"repository"}),
        ]:
            for value in rows.values_list(field, flat=True):
                yield str(value), Mark(kind, site, seen_by | also)


def _of_the_bench(state, round, lab):
    center = CENTER if state in WHEN["revealed"] else ()
    seen_by, place = frozenset({LABS[lab], "qc_reviewer", *center}), f"{lab}, {state} round"
    aliquots, uploads, runs, batches, shipments, queries = (
        model.objects.filter(round=round, lab__name=lab)
        for model in (Aliquot, Upload, Run, Batch, Shipment, Query)
    )
    swaps = queries.filter(kind="swap", asked_by__lab__name=lab)
    withdrawn = KeyEntry.objects.filter(specimen__visit__participant__code=WITHDRAWN)
    gone = Q(pk__in=withdrawn.values("tube__aliquot")) | Q(is_retired=True)
    retired, in_use = aliquots.filter(gone), aliquots.exclude(gone)
    for row in retired.values_list("pk", "code", "tubes__label"):
        for value in row:
            yield str(value), Mark("code out of use", place, seen_by | {"repository"}, listed=False)
    for kind, rows, field, also in [
        ("code", in_use, "code", {"repository"}),
        ("tube label", in_use, "tubes__label", {"repository"}),
        ("aliquot ID", in_use, "pk", {"repository"}),
        ("thawed aliquot ID", in_use.filter(tubes__state="thawed"), "pk", {"repository"}),
        ("batch ID", batches, "pk", {"repository"}),
        ("shipment ID", shipments, "pk", {"repository"}),
        ("carrier", shipments, "carrier", {"repository"}),
        ("run query ID", queries.filter(kind="run"), "pk", set()),
        ("run query", queries.filter(kind="run"), "messages__text", set()),
        ("swap query ID", swaps, "pk", {"repository"}),
        ("swap query", swaps, "messages__text", {"repository"}),
        ("reason for no controls", runs.exclude(controls_reason=""), "controls_reason", set()),
        ("DNA yield", Entry.objects.filter(aliquot__in=aliquots), "value", set()),
        ("upload ID", uploads, "pk", set()),
        ("run ID", runs, "pk", set()),
        ("file name", runs, "name", set()),
        ("file hash", runs, "file", set()),
    ]:
        for value in rows.values_list(field, flat=True):
            yield str(value), Mark(kind, place, seen_by | also)
    yield words("override", state, lab), Mark("override's reason", place, seen_by)
    custodians = frozenset({"repository", *center})
    for kind in ("loss", "declined"):
        yield words(kind, state, lab), Mark("custody note", place, custodians)
    for volume in aliquots.exclude(tubes__volume_ml=None).values_list(
        "tubes__volume_ml", flat=True
    ):
        yield str(volume), Mark("tube volume", place, custodians)
    # The QC reviewer's suspicion comes from another lab's results.
    for value in (
        queries.filter(kind="swap", asked_by__lab=None).values_list("pk", "messages__text").get()
    ):
        yield str(value), Mark("reviewer's swap query", place, custodians | {"qc_reviewer"})
    for ratio in Result.objects.filter(aliquot__in=in_use).values_list("value", flat=True):
        if len(repr(ratio)) > DIGITS + 2:
            yield repr(ratio)[:DIGITS], Mark("result", place, seen_by)


def marks_of(world):
    marks = dict([*_of_participants(world), *_of_the_center(world)])
    for state, round in world.rounds.items():
        for lab in LABS:
            marks.update(_of_the_bench(state, round, lab))
        marks[words("recall", state)] = Mark("recall's reason", f"{state} round", frozenset(CENTER))
        for seed in WaveSeed.objects.filter(wave__round=round).values_list("seed", flat=True):
            marks[seed] = Mark("seed", f"{state} round", frozenset())
    # Summed over a specimen's tubes, volumes show whether it went to the QC lab.
    for row in world.repository.rows("stock", world.rounds["blinded"]):
        for volume in (row["taken_ml"], row["left_ml"]):
            if volume and len(text := f"{volume:.6f}".rstrip("0")) > 6:
                marks[text] = Mark("volume in the bank", "", frozenset({"repository"}))
    return marks


def digits(value):
    """As much of a number as is its own, or None if it is too short to be."""
    whole, _, decimals = repr(value).partition(".")
    if len(decimals) > 8:
        return f"{whole}.{decimals[:8]}"
    return repr(value) if len(decimals) <= 6 and (len(decimals) >= 4 or len(whole) >= 6) else None


def _of_a_kinds_bench(state, round, lab):
    center = CENTER if state in WHEN["revealed"] else ()
    seen_by, place = frozenset({LABS[lab], "qc_reviewer", *center}), f"{lab}, {state} round"
    aliquots, uploads, runs, batches, shipments = (
        model.objects.filter(round=round, lab__name=lab)
        for model in (Aliquot, Upload, Run, Batch, Shipment)
    )
    for kind, rows, field, also in [
        ("code", aliquots, "code", {"repository"}),
        ("aliquot ID", aliquots, "pk", {"repository"}),
        ("batch ID", batches, "pk", {"repository"}),
        ("shipment ID", shipments, "pk", {"repository"}),
        ("upload ID", uploads, "pk", set()),
        ("run ID", runs, "pk", set()),
        ("file hash", runs, "file", set()),
    ]:
        for value in rows.values_list(field, flat=True):
            yield str(value), Mark(kind, place, seen_by | also)
    yield words("file", state, lab), Mark("file name", place, seen_by)
    for value, numbers in Result.objects.filter(aliquot__in=aliquots).values_list(
        "value", "numbers"
    ):
        if text := digits(value):
            yield text, Mark("result", place, seen_by)
        for text in filter(None, map(digits, numbers)):
            if not _AMOUNT.fullmatch(text):
                yield text, Mark("result's detail", place, seen_by, listed=False)


def marks_of_kind(world):
    """A number that two places share by chance marks neither."""
    found = [
        mark
        for state, round in world.rounds.items()
        for lab in LABS
        for mark in _of_a_kinds_bench(state, round, lab)
    ]
    marks = dict(found)
    shared = {value for value, mark in found if marks[value].place != mark.place}
    return dict(_of_participants(world)) | {v: m for v, m in marks.items() if v not in shared}


def alike_in(marks, *more):
    """Objects so many that the page of one, at each lab or site, stands for the others."""
    many = {"aliquot ID", "participant ID", "visit ID", "specimen ID", "shipment ID", *more}
    return {value: mark for value, mark in marks.items() if mark.kind in many}


@lru_cache(maxsize=20_000)
def _words(text):
    return frozenset(map(sys.intern, set(re.findall(r"[\w.-]{4,}", text))))


def found_in(texts, values):
    """Those of `values` that stand in any text, in any letter case."""
    words = set().union(*map(_words, texts))
    together = " ".join(words).lower()
    return {
        value
        for value in values
        if (value in words if _AMOUNT.fullmatch(value) else value.lower() in together)
    }


def leaks(answers, marks, who):
    """The first place at which `who` is shown each kind of value that is not theirs."""
    forbidden = [value for value, mark in marks.items() if who not in mark.seen_by]
    first = {}
    for value in sorted(found_in((answer.text for answer in answers.values()), forbidden)):
        where = next(at for at, answer in answers.items() if value.lower() in answer.text.lower())
        first.setdefault(marks[value], f"{marks[value].kind} ({marks[value].place}) at {where}")
    return list(first.values())
