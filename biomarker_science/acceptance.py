"""Whether a run's controls let its samples be reported."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from biomarker_science.assay_kind import NEGATIVE_CONTROL, POSITIVE_CONTROL, Control, Finding

PASSED, FAILED, UNPROVEN = "passed", "failed", "unproven"
CONTROLS = {POSITIVE_CONTROL: "positive control", NEGATIVE_CONTROL: "negative control"}


@dataclass(frozen=True)
class Check:
    """A control and what it showed; it has no findings while its multiplex is unknown.

    set_aside: the file calls it this kind of control, and the sample sheet says otherwise.
    by_sheet: only the sample sheet calls it this kind of control.
    """

    file: str
    line: int
    name: str
    plate: str
    control: Control
    set_aside: bool = False
    by_sheet: bool = False
    findings: Sequence[Finding] = ()

    @property
    def passed(self) -> bool | None:
        outcomes = {finding.passed for finding in self.findings}
        return False if False in outcomes else (outcomes == {True} or None)


@dataclass(frozen=True)
class Acceptance:
    """`verdict` is "" for a file with nothing to judge. UNPROVEN needs a person's reason."""

    verdict: str
    faults: list[str]
    checks: list[Check]


def completed(
    checks: Sequence[Check], needed: Collection[str], group_of: Mapping[str, str]
) -> list[Check]:
    """Some exports omit a marker that gave no peak. Its group's controls still answer for it."""
    absent = {role: _lacking(checks, role, needed, group_of) for role in CONTROLS}

    def whole(check: Check) -> Check:
        reading, role, analytes = check.control
        groups = {group_of[analyte] for analyte in analytes}
        more = [a for a in absent[role] if group_of[a] in groups and a not in analytes]
        return replace(check, control=Control(reading, role, (*analytes, *more)))

    return [whole(check) if absent[check.control.role] else check for check in checks]


def judge(
    own: Sequence[Check],
    same_plate: Sequence[Check],
    needed: Collection[str],
    group_of: Mapping[str, str],
    *,
    required: bool = True,
) -> Acceptance:
    """Every control of every group that has samples must pass; if `required`, none may be lacking.

    `needed` are the analytes that the file's samples were run for; a file without samples is
    judged on all its controls. `same_plate`, from other files, make up for controls that it lacks.
    """
    checks = list(own)
    for role in CONTROLS:
        lacking = set(_lacking(own, role, needed, group_of))
        checks += [
            check
            for check in same_plate
            if check.control.role == role and lacking.intersection(check.control.analytes)
        ]
    groups = {group_of[analyte] for analyte in needed or group_of}
    if groups != set(group_of.values()):
        narrowed = [
            replace(check, findings=[f for f in check.findings if group_of[f.analyte] in groups])
            for check in checks
        ]
        checks = [
            now
            for now, was in zip(narrowed, checks, strict=True)
            if now.findings or not was.findings
        ]

    failures, doubts = [], []
    for check in checks:
        if (passed := check.passed) is False and not check.set_aside:
            failures.append(_fault(check))
        elif not passed:
            doubts.append(_fault(check))
    for role, word in CONTROLS.items():
        lacks = _lacking(checks, role, needed, group_of)
        if lacks and required:
            doubts.append(f"There is no {word} for {_listed(group_of[a] or a for a in lacks)}.")
    verdict = FAILED if failures else UNPROVEN if doubts else PASSED if checks else ""
    return Acceptance(verdict, failures + doubts, checks)


def _lacking(
    checks: Iterable[Check], role: str, needed: Collection[str], group_of: Mapping[str, str]
) -> list[str]:
    standing = {c.control.analytes for c in checks if c.control.role == role and not c.set_aside}
    covered = {analyte for analytes in standing for analyte in analytes}
    return [analyte for analyte in group_of if analyte in needed and analyte not in covered]


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _fault(check: Check) -> str:
    if failed := [finding.analyte for finding in check.findings if finding.passed is False]:
        what = f"failed at {_listed(failed)}"
    elif check.findings:
        what = "cannot be judged, as the export has no sizes"
    else:
        what = "cannot be judged until its multiplex is named"
    aside = ", and the sample sheet sets it aside" if check.set_aside else ""
    return f"The {CONTROLS[check.control.role]} {check.name} (line {check.line}) {what}{aside}."
