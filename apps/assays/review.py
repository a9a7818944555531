"""What confirming an upload would do: its matches, what is set aside, and the reruns to settle."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import repeat

from apps.assays import chips, measurements
from apps.assays.controls import Covered, Judge, Plate
from apps.assays.measurements import Seen, Use
from apps.assays.models import Run, Upload
from apps.core.bulk import text
from apps.randomization.models import Round
from apps.studies.models import Lab
from biomarker_science.acceptance import CONTROLS, FAILED, PASSED, UNPROVEN, Acceptance
from biomarker_science.assay_kind import RunFile
from biomarker_science.design.codes import tube_label
from biomarker_science.design.layouts import BLANK, REFERENCE
from biomarker_science.matching import SAMPLE, Match, Matcher, SheetLine, Target

RETIRED = "{} has been replaced under a new code, so it takes no more readings."
SHARED = (
    "The very same values would go to {}. Say whose they are; if a confirmed run has them "
    "wrongly, withdraw it first."
)
Offers = dict[Target, list[tuple[Seen, tuple[str, ...]]]]
Reader = Callable[[], RunFile]
Prints = set[tuple[Target, int]]


@dataclass(frozen=True)
class Rerun:
    """Readings of one tube that measured the same analytes, oldest first.

    own: for each reading, the analytes that none of the others has.
    """

    target: Target
    analytes: list[str]
    readings: list[Seen]
    own: list[list[str]]

    @property
    def label(self) -> str:
        return tube_label(*self.target)

    @property
    def options(self) -> dict[str, Seen]:
        """Each has a name that holds only while these same readings compete."""
        rivals = repr((self.target, [reading.id for reading in self.readings]))
        prefix = hashlib.sha256(rivals.encode()).hexdigest()[:12]
        return {f"{prefix}-{n}": reading for n, reading in enumerate(self.readings, 1)}


@dataclass
class Review:
    """`withheld` are the matches in runs whose controls failed. They compete with nothing."""

    aliquots: dict[str, str]
    retired: set[str]
    offers: Offers = field(default_factory=lambda: defaultdict(list))
    withheld: Offers = field(default_factory=lambda: defaultdict(list))
    plates: list[Plate] = field(default_factory=list)
    verdicts: dict[Run, Acceptance] = field(default_factory=dict)
    set_aside: list[tuple[Seen, str]] = field(default_factory=list)
    unmatched: list[tuple[Seen, str]] = field(default_factory=list)
    renamed: list[tuple[Seen, str]] = field(default_factory=list)
    misplaced: list[tuple[Seen, str]] = field(default_factory=list)
    # Blanks and pooled references, where they are worth confirming with no sample beside them.
    monitors: int = 0
    reruns: list[Rerun] = field(default_factory=list)
    # Controls that several cards of a set carry, each with the card that supplies them.
    shared: list[tuple[Rerun, Seen]] = field(default_factory=list)
    repeats: int = 0
    unused_sheet_names: list[str] = field(default_factory=list)
    absent_analytes: list[str] = field(default_factory=list)
    lacking_tubes: list[str] = field(default_factory=list)

    @property
    def codes(self) -> set[str]:
        return {target.code for target in self.offers}

    def runs_that_are(self, verdict: str) -> list[Run]:
        return [run for run, acceptance in self.verdicts.items() if acceptance.verdict == verdict]

    @property
    def counts(self) -> dict[str, int]:
        return {
            "codes": len(self.codes),
            "matched": len({seen.id for offers in self.offers.values() for seen, _ in offers}),
            "set_aside": len(self.set_aside),
            "unmatched": len(self.unmatched),
            "reruns": len(self.reruns),
            "repeats": self.repeats,
            "rejected_runs": len(self.runs_that_are(FAILED)),
            "withheld_codes": len({target.code for target in self.withheld}),
            "unproven_runs": len(self.runs_that_are(UNPROVEN)),
            "misplaced": len(self.misplaced),
            "monitors": self.monitors,
        }


def shipped_codes(round: Round, lab: Lab) -> dict[str, str]:
    return dict(round.aliquots.filter(lab=lab).values_list("code", text("pk")))


def retired_codes(round: Round, lab: Lab) -> set[str]:
    return set(round.aliquots.filter(lab=lab, is_retired=True).values_list("code", flat=True))


def _standing(match: Match, retired: set[str]) -> Match:
    gone = [target.code for target in match.targets if target.code in retired]
    if not gone:
        return match
    kept = tuple(target for target in match.targets if target.code not in retired)
    return match._replace(targets=kept, cause=RETIRED.format(gone[0]))


def _matcher(upload: Upload, codes: Collection[str]) -> Matcher:
    return Matcher(codes, upload.round.tube_types, [SheetLine(**line) for line in upload.sheet])


def _match(matcher: Matcher, seen: Seen) -> Match:
    return matcher.match(seen.name, seen.source, seen.role, seen.file * seen.is_whole_file)


def roles(runs: Sequence[Run]) -> Iterator[tuple[Run, list[Seen], list[str]]]:
    """Readings and their roles, with the upload's sample sheet applied. Runs are of one round."""
    if not runs:
        return
    round, matchers = runs[0].round, {}
    for upload in round.uploads.filter(pk__in={run.upload_id for run in runs}):
        matchers[upload.pk] = _matcher(upload, shipped_codes(round, upload.lab))
    for run, readings in measurements.seen_in(runs, round.method):
        yield run, readings, [_match(matchers[run.upload_id], seen).role for seen in readings]


def _readers(runs: list[Run], round: Round) -> Iterator[Reader]:
    """Only a kind that looks at the arrays has them loaded."""
    if round.method.covers:
        return (repeat(read).__next__ for read in measurements.load_each(runs))
    return (cache(partial(measurements.load, run)) for run in runs)


def _match_run(
    run: Run, readings: list[Seen], read: Reader, round: Round, judge: Judge, review: Review
) -> None:
    matcher, rules = judge.matcher, round.assay_version.rules
    matches = [_match(matcher, seen) for seen in readings]
    if review.retired:
        matches = [_standing(match, review.retired) for match in matches]
    covered: Sequence[Covered] = [tuple(round.method.analytes(rules))] * len(readings)
    if round.method.covers:
        covered = round.method.covered(read(), [match.group for match in matches])
    judge.add(run, read, readings, matches, covered)
    for seen, match, analytes in zip(readings, matches, covered, strict=True):
        if match.role != SAMPLE and not (analytes is None and match.role in CONTROLS):
            review.set_aside.append((seen, match.role))
        elif match.role == SAMPLE and not match.targets:
            review.unmatched.append((seen, match.cause))
        elif analytes is None:
            groups = ", ".join(round.method.groups(rules))
            cause = f"Its peaks have no marker names, so say which multiplex it is: {groups}."
            review.unmatched.append((seen, cause))
        elif not analytes:
            review.unmatched.append(
                (seen, f"It holds none of the assay's {round.method.words.analyte}s.")
            )
        else:
            for target in match.targets:
                review.offers[target].append((seen, analytes))
            names = seen.name, seen.source, SAMPLE, seen.file * seen.is_whole_file
            own = match.by_sheet and matcher.match_name(*names).targets
            if own and own[0] not in match.targets:
                review.renamed.append((seen, ", ".join(tube_label(*t) for t in match.targets)))


def _stored(upload: Upload, review: Review) -> tuple[dict[Target, dict[str, Seen]], Prints, Prints]:
    """The reading in force by tube and analyte; the fingerprints in use, and those rejected."""
    codes = {review.aliquots[code]: code for code in review.codes}
    uses = measurements.uses_of(codes, *Run.CONFIRMED)
    seen = measurements.readings_of(uses, upload.round.method)

    def prints(own: list[Use]) -> Prints:
        return {(Target(codes[u.sample], u.tube), seen[u.run, u.position].fingerprint) for u in own}

    refused: Prints = set()
    if uses:
        active = upload.round.runs.filter(lab=upload.lab, state=Run.State.ACTIVE)
        in_use = set(active.values_list(text("pk"), flat=True))
        refused = prints([use for use in uses if use.run not in in_use])
        uses = [use for use in uses if use.run in in_use]
    current: dict[Target, dict[str, Seen]] = defaultdict(dict)
    for (sample, tube, analyte), use in measurements.in_force(uses).items():
        current[Target(codes[sample], tube)][analyte] = seen[use.run, use.position]
    return current, prints(uses), refused


def _reruns(
    target: Target, offers: Sequence[tuple[Seen, tuple[str, ...]]], current: dict[str, Seen]
) -> Iterator[Rerun]:
    offered = [analyte for _, analytes in offers for analyte in analytes]
    if len({*offered, *current}) == len(offered) + len(current):
        return
    rivals = {analyte: [seen] for analyte, seen in current.items()}
    for seen, analytes in offers:
        for analyte in analytes:
            rivals.setdefault(analyte, []).append(seen)
    contested: dict[tuple[object, ...], list[str]] = defaultdict(list)
    for analyte, readings in rivals.items():
        contested[tuple(reading.id for reading in readings)].append(analyte)
    for ids, in_common in contested.items():
        if len(ids) > 1:
            own = [
                [
                    a
                    for held, names in contested.items()
                    if set(held) & set(ids) == {one}
                    for a in names
                ]
                for one in ids
            ]
            yield Rerun(target, in_common, rivals[in_common[0]], own)


def _first_card(rerun: Rerun, controls: set[str], place: dict[str, int]) -> Seen | None:
    """Of cards that share only controls, the one with the panel's earliest target of its own.

    Not the first to be uploaded: then the card that a control is read from would vary by sample.
    """
    if not controls.issuperset(rerun.analytes) or min(map(len, rerun.own)) <= len(rerun.analytes):
        return None
    starts = [min(place.get(analyte, len(place)) for analyte in own) for own in rerun.own]
    return rerun.readings[starts.index(min(starts))]


def _hold_shared_traces(upload: Upload, found: Review) -> None:
    """One trace under two codes is wrong for one of them, so a person has to say which."""
    if not found.offers:
        return
    codes = {pk: code for code, pk in found.aliquots.items() if code not in found.retired}
    uses = measurements.uses_of(codes)
    stored = measurements.readings_of(uses, upload.round.method)
    offered = [(seen, target.code) for target, own in found.offers.items() for seen, _ in own]
    owners: dict[int, set[str]] = defaultdict(set)
    for seen, code in offered + [(stored[u.run, u.position], codes[u.sample]) for u in uses]:
        owners[seen.fingerprint].add(code)
    # Traces with no signal all look alike.
    shared = {
        seen: sorted(owners[seen.fingerprint])
        for seen, _ in offered
        if len(owners[seen.fingerprint]) > 1 and (seen.signal or 0) > 0
    }
    found.unmatched += [(seen, SHARED.format(" and ".join(own))) for seen, own in shared.items()]
    for target, own in list(found.offers.items()):
        own[:] = [offer for offer in own if offer[0] not in shared]
        if not own:
            del found.offers[target]
    found.renamed = [(seen, label) for seen, label in found.renamed if seen not in shared]


def _check_layout(upload: Upload, found: Review) -> None:
    """A spectrum out of place may be another person's, so its run needs a reason."""
    placed = [(seen, target.code) for target, offers in found.offers.items() for seen, _ in offers]
    placed += [(seen, "") for seen, role in found.set_aside if role == REFERENCE]
    found.misplaced = chips.check(upload, placed)
    runs = {str(run.pk): run for run in found.verdicts}
    for seen, cause in found.misplaced:
        was = found.verdicts[runs[seen.run]]
        found.verdicts[runs[seen.run]] = Acceptance(UNPROVEN, [*was.faults, cause], was.checks)


def review(upload: Upload) -> Review:
    round = upload.round
    found = Review(shipped_codes(round, upload.lab), retired_codes(round, upload.lab))
    tubes = round.tube_types
    matcher = _matcher(upload, found.aliquots)
    judge = Judge(upload, matcher)
    runs = list(upload.runs.filter(state=Run.State.PENDING).select_related("readings", "arrays"))
    seen_in = measurements.seen_in(runs, round.method)
    for (run, readings), read in zip(seen_in, _readers(runs, round), strict=True):
        _match_run(run, readings, read, round, judge, found)
    found.plates, found.verdicts = judge.plates, judge.verdicts()
    rejected = {str(run.pk) for run in found.runs_that_are(FAILED)}
    found.unused_sheet_names = matcher.unused
    if round.method.features:
        _hold_shared_traces(upload, found)

    current, confirmed, refused = _stored(upload, found)
    # Exporting a rejected run again without its controls gains nothing. But where a true repeat
    # can give the same values, passing controls of its own tell it from a copy.
    proven = {str(run.pk) for run in found.runs_that_are(PASSED) if round.method.values_recur}
    measured: set[str] = set()
    panel = round.method.analytes(round.assay_version.rules)
    place = {analyte: at for at, analyte in enumerate(panel)}
    on_every_card = set(round.method.on_every_card(round.assay_version.rules))
    for target, offers in list(found.offers.items()):
        fresh: list[tuple[Seen, tuple[str, ...]]] = []
        if rejected:
            offers.sort(key=lambda offer: offer[0].run not in rejected)
        for seen, analytes in offers:
            measured.update(analytes)
            mark = target, seen.fingerprint
            if mark in confirmed or (mark in refused and seen.run not in proven):
                found.repeats += 1
            else:
                (refused if seen.run in rejected else confirmed).add(mark)
                (found.withheld[target] if seen.run in rejected else fresh).append((seen, analytes))
        found.offers[target] = fresh
        for rerun in _reruns(target, fresh, current.get(target, {})):
            if card := _first_card(rerun, on_every_card, place):
                found.shared.append((rerun, card))
            else:
                found.reruns.append(rerun)
        if not fresh:
            del found.offers[target]

    if measured:
        found.absent_analytes = [analyte for analyte in panel if analyte not in measured]
    if round.method.features:
        found.monitors = sum(role in (BLANK, REFERENCE) for _, role in found.set_aside)
        _check_layout(upload, found)
    every_tube = (Target(code, tube) for code in sorted(found.codes) for tube in tubes)
    found.lacking_tubes = [
        tube_label(*target)
        for target in every_tube
        if target not in found.offers and target not in current
    ]
    return found
