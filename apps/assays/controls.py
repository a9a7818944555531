"""The controls among an upload's readings, each run's verdict on them, and its record."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from apps.assays import selectors
from apps.assays.measurements import Seen
from apps.assays.models import ControlValue, Run, Upload
from apps.core.bulk import among, copy_rows
from biomarker_science.acceptance import CONTROLS, Acceptance, Check, completed, judge
from biomarker_science.assay_kind import Control, RunFile
from biomarker_science.matching import Match, Matcher

Covered = tuple[str, ...] | None


@dataclass(frozen=True)
class Plate:
    """A file's controls, and what its samples need of them."""

    run: Run
    checks: list[Check]
    needed: set[str]
    # The instrument's name for the run, if all the samples have the same one.
    name: str


class Judge:
    """Takes an upload's files one at a time, so that only one's peaks are in memory."""

    def __init__(self, upload: Upload, matcher: Matcher) -> None:
        self.method, self.rules = upload.round.method, upload.round.assay_version.rules
        self.stated = selectors.lab_settings(upload.round, upload.lab)
        self.group_of, self.matcher = self.method.control_groups, matcher
        self.plates: list[Plate] = []

    def _checks(self, seen: Seen, match: Match, analytes: Covered) -> Iterator[Check]:
        """A control that the sample sheet calls something else is judged all the same."""
        role, plate = seen.role, seen.plate
        own = self.matcher.match_name(seen.name, seen.source, role).role if role in CONTROLS else ""
        for judged_as in dict.fromkeys([match.role, own]):
            if judged_as in CONTROLS and analytes != ():
                control = Control(seen.position, judged_as, analytes or ())
                set_aside, by_sheet = judged_as != match.role, judged_as != own
                yield Check(seen.file, seen.line, seen.name, plate, control, set_aside, by_sheet)

    def _judged(self, read: Callable[[], RunFile], checks: list[Check]) -> list[Check]:
        if not (checks and self.method.check_controls):
            return []
        controls = [check.control for check in checks]
        found = self.method.check_controls(read().arrays, controls, self.rules, self.stated)
        return [replace(c, findings=own) for c, own in zip(checks, found, strict=True)]

    def add(
        self,
        run: Run,
        read: Callable[[], RunFile],
        readings: Sequence[Seen],
        matches: Sequence[Match],
        covered: Sequence[Covered],
    ) -> None:
        checks: list[Check] = []
        samples = set()
        for seen, match, analytes in zip(readings, matches, covered, strict=True):
            if match.targets and analytes:
                samples.add((seen.plate, analytes))
            if seen.role in CONTROLS or match.role in CONTROLS:
                checks += self._checks(seen, match, analytes)
        needed = {analyte for _, analytes in samples for analyte in analytes}
        checks = self._judged(read, completed(checks, needed, self.group_of))
        names = {plate for plate, _ in samples}
        self.plates.append(Plate(run, checks, needed, names.pop() if len(names) == 1 else ""))

    def verdicts(self) -> dict[Run, Acceptance]:
        named: dict[str, list[Check]] = defaultdict(list)
        for plate in self.plates:
            for check in plate.checks:
                if check.plate and not check.set_aside:
                    named[check.plate].append(check)
        required = self.method.needs_controls(self.rules)
        return {
            plate.run: judge(
                plate.checks, named[plate.name], plate.needed, self.group_of, required=required
            )
            for plate in self.plates
        }


def shown(acceptance: Acceptance) -> list[dict[str, Any]]:
    """The checks as they are stored and served, failures first."""
    return [
        {
            **{name: getattr(check, name) for name in ("file", "line", "name", "passed")},
            "role": check.control.role,
            "set_aside": check.set_aside,
            "by_sheet": check.by_sheet,
            "findings": [
                {"analyte": analyte, "expected": expected, "found": found, "passed": passed}
                for analyte, expected, found, passed, _ in check.findings
            ],
        }
        for check in sorted(acceptance.checks, key=lambda check: bool(check.passed))
    ]


def settle(plates: Sequence[Plate], verdicts: dict[Run, Acceptance], reason: str) -> None:
    """Put each run in use or reject it, and keep its controls' values for the charts."""
    for run, acceptance in verdicts.items():
        run.controls, run.faults = acceptance.verdict, acceptance.faults
        run.checks = shown(acceptance)
        run.state = Run.State.REJECTED if run.controls == Run.Controls.FAILED else Run.State.ACTIVE
        run.controls_reason = reason if run.controls == Run.Controls.UNPROVEN else ""
    fields = ["state", "controls", "faults", "checks", "controls_reason"]
    Run.objects.bulk_update([run for run in verdicts if run.controls], fields, 200)
    if unjudged := [run.pk for run in verdicts if not run.controls]:
        Run.objects.filter(pk__in=among(unjudged)).update(state=Run.State.ACTIVE)
    rows = [
        (run_id, check.control.reading, finding.analyte, measure, float(value))
        for run_id, checks in ((str(plate.run.pk), plate.checks) for plate in plates)
        for check in checks
        for finding in check.findings
        for measure, value in finding.values.items()
    ]
    if rows:
        columns = ["run_id", "position", "analyte", "measure", "value"]
        copy_rows(ControlValue, dict(zip(columns, zip(*rows, strict=True), strict=True)))
