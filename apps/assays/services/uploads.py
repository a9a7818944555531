"""From dropped files to confirmed runs."""

import json
import posixpath
from collections import defaultdict
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile, File
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.assays import controls
from apps.assays.models import Assignment, Run, Upload
from apps.assays.reading import apply_sheet
from apps.assays.review import Review, review
from apps.assays.schemas import IGNORE, Confirmation, NewUpload, Sheet
from apps.assays.services import calls, intake, plate_maps, sheets
from apps.assays.services.intake import Intake
from apps.core import audit, files, jobs
from apps.core.bulk import among, copy_rows
from apps.core.inputs.sheets import Rows
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.randomization.services.rounds import changing, require_unlocked
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission, Role
from apps.studies.schemas import Nothing
from biomarker_science.acceptance import UNPROVEN
from biomarker_science.design.codes import valid_codes
from biomarker_science.matching import Target
from biomarker_science.refusal import Problem, Refusal


def works_on(round: Round, by: Member) -> bool:
    return not by.at_center or round.state == Round.State.OPEN


def require_bench(round: Round, by: Member) -> None:
    if not works_on(round, by):
        raise PermissionDenied("In a blinded round only the labs handle runs.")
    require_unlocked(round)


def require_own(upload: Upload, by: Member) -> None:
    require_bench(upload.round, by)
    if by.has(Role.LAB) and upload.lab_id != by.lab_id:
        raise PermissionDenied("Only the lab that made an upload settles it.")


def _require_state(upload: Upload, *states: Upload.State) -> None:
    upload.refresh_from_db(fields=["state", "sheet", "job"])
    if upload.state not in states:
        raise Refusal(f"This upload is no longer open to that: {upload.get_state_display()}.")


def own_labs(round: Round, by: Member) -> QuerySet[Lab]:
    labs = labs_in(round, by)
    return labs.filter(Q(pk=by.lab_id)) if by.has(Role.LAB) else labs


def _sheet_among(taken: Intake, given: bool, round: Round, lab: Lab) -> list[dict[str, Any]]:
    """The sample sheet that came among the files, if there is no doubt that it is the one."""
    for name, file in taken.sheets:
        if given or len(taken.sheets) > 1:
            taken.note(name, "This is not the only sample sheet, so it is not used.")
            continue
        with taken.alone(name):
            sheet = sheets.from_file(ContentFile(files.read(file), name), round, lab)
            taken.note(name, "This is used as the sample sheet.")
            return sheet
    return []


def _title(names: list[str], dropped: list[File]) -> str:
    if len(names) == 1:
        return names[0]
    if whole := (dropped[0].name if len(dropped) == 1 else posixpath.commonpath(names)):
        return f"{whole} ({len(names):,} files)"
    return f"{names[0]} and {len(names) - 1:,} more"


@service(Permission.UPLOAD)
def upload_files(round: Round, data: NewUpload, *, by: Member) -> Upload:
    """Keep the files and have a worker read them. Bytes that the lab sent before make no run."""
    require_bench(round, by)
    if not round.aliquots.exists():
        raise Refusal("The round has no codes yet. The coordinator has to randomize it first.")
    lab = design.by_name(own_labs(round, by), data.lab, "lab")
    sheet = sheets.from_file(data.sheet, round, lab) if data.sheet else []
    taken = intake.take(data.files, with_sheets=not round.method.table_guide)
    maps = plate_maps.pair(taken) if round.method.read_mapped else {}
    stored, sheet = taken.stored, _sheet_among(taken, bool(sheet), round, lab) or sheet
    with changing(round):
        live = round.runs.filter(lab=lab, state__in=Run.LIVE, file__in=[f for _, f in stored])
        had = list(live.only("name", "file", "upload", "round"))
        names_had = {run.file_id: run.name for run in had}
        fresh, repeated = {}, []
        for name, file in stored:
            if file.pk not in names_had:
                fresh[file] = names_had[file.pk] = name
                continue
            repeated.append(name)
            if name in maps:
                cause = "Its export was sent before. Change that run's map, or withdraw the run."
                taken.note(maps[name][0], cause)
            if valid_codes(name.upper()) - valid_codes(names_had[file.pk].upper()):
                cause = f"It is an exact copy of {names_had[file.pk]}. Check whose it is."
                taken.note(name, cause)
        if not fresh:
            first = next(run.upload for run in had if run.file_id == stored[0][1].pk)
            if sheet and sheet != first.sheet:
                if first.state == Upload.State.CONFIRMED:
                    raise Refusal(
                        f"{repeated[0]} is already confirmed, with another sample sheet. To match "
                        "it differently, withdraw its run and upload it again."
                    )
                _set_sheet(first, sheet, by)
            first.repeated, first.passed_over = repeated, taken.passed_over
            return first
        title = _title(list(fresh.values()), data.files)
        upload = Upload(round=round, lab=lab, by=by, name=title, sheet=sheet, repeated=repeated)
        upload.passed_over = taken.passed_over
        upload.job = jobs.enqueue("assays.read", queue="uploads", upload=upload.pk)
        upload.save()
        runs = [
            Run(upload=upload, round=round, lab=lab, number=number, name=name, file=file)
            for number, (file, name) in enumerate(fresh.items())
        ]
        received: dict[str, Any] = {"files": {r.file_id: r.name for r in runs}, "sheet": sheet}
        for run in (run for run in runs if run.name in maps):
            run.plate_map_name, run.plate_map = maps[run.name]
            received.setdefault("plate_maps", {})[run.name] = run.plate_map_id
        Run.objects.bulk_create(runs)
        audit.record("upload.received", upload, by=by, new=received, sealed_by=round.pk)
        return upload


def _set_sheet(upload: Upload, sheet: list[dict[str, str]], by: Member) -> None:
    old, upload.sheet = upload.sheet, sheet
    upload.save(update_fields=["sheet"])
    change = {"old": {"sheet": old}, "new": {"sheet": sheet}}
    audit.record("upload.sheet_changed", upload, by=by, sealed_by=upload.round_id, **change)


@service(Permission.UPLOAD)
def change_sheet(upload: Upload, data: Sheet, *, by: Member) -> None:
    require_own(upload, by)
    with changing(upload.round):
        _require_state(upload, *Upload.UNSETTLED)
        round, lab = upload.round, upload.lab
        base = sheets.from_file(data.sheet, round, lab) if data.sheet else upload.sheet
        given = Rows({at: row.model_dump() for at, row in enumerate(data.rows, 1)})
        lines = sheets.checked(given, round, lab)
        replaced = {line["sample"].casefold() for line in lines}
        kept = [line for line in base if line["sample"].casefold() not in replaced]
        _set_sheet(upload, kept + lines, by)


def _declined(found: Review, data: Confirmation) -> dict[tuple[Target, tuple[str, int]], set[str]]:
    """The analytes that each new reading loses to a rival."""
    chosen, unused = set(data.choices), set(data.choices)
    declined: dict[tuple[Target, tuple[str, int]], set[str]] = defaultdict(set)
    problems, settled = [], list(found.shared)
    for rerun in found.reruns:
        options = rerun.options
        unused -= set(options)
        picked = [reading for name, reading in options.items() if name in chosen]
        if not picked and data.other_reruns:
            picked = [rerun.readings[0 if data.other_reruns == "first" else -1]]
        if len(picked) != 1:
            message = "This tube was run more than once. Choose the one reading to use."
            problems.append(Problem(message, field="choices", value=rerun.label))
            continue
        settled.append((rerun, picked[0]))
    for rerun, used in settled:
        for reading in rerun.readings:
            if reading.id != used.id:
                declined[rerun.target, reading.id].update(rerun.analytes)
    if unused:
        problems.append(Problem("The reruns have changed. Look at them again.", field="choices"))
    if problems:
        raise Refusal(problems)
    return declined


def _require_distinct_tubes(found: Review, evidence: str) -> None:
    """One injection as both blood and urine would give a ratio of exactly 1: a false negative."""
    tubes: dict[tuple[str, int], str] = {}
    for (code, tube), offers in found.offers.items():
        for seen, _ in offers:
            if (
                seen.signal
                and seen.signal > 0
                and tubes.setdefault((code, seen.fingerprint), tube) != tube
            ):
                raise Refusal(f"Both tubes of {code} have the very same {evidence} ({seen.name}).")


def _assign(found: Review, declined: dict[tuple[Target, tuple[str, int]], set[str]]) -> None:
    rows: dict[tuple[str, str], list[object]] = defaultdict(list)
    for target, offers in (*found.offers.items(), *found.withheld.items()):
        for seen, analytes in offers:
            reading: tuple[object, ...] = target.tube, seen.position, analytes
            if lost := declined.get((target, seen.id)):
                kept = [analyte for analyte in analytes if analyte not in lost]
                reading = target.tube, seen.position, kept, sorted(lost)
            rows[seen.run, found.aliquots[target.code]].append(reading)
    if not rows:
        return
    # Runs are stored in the upload's order, which tells a repeat from the attempt before it.
    number = {str(run.pk): run.number for run in found.verdicts}
    rows = {key: rows[key] for key in sorted(rows, key=lambda key: number[key[0]])}
    runs, aliquots = zip(*rows, strict=True)
    readings = list(map(json.dumps, rows.values()))
    copy_rows(Assignment, {"run_id": runs, "aliquot_id": aliquots, "readings": readings})


@service(Permission.UPLOAD)
def confirm(upload: Upload, data: Confirmation, *, by: Member) -> None:
    """Accept the matches, with a person's choice at each rerun, and have the codes called.

    A run whose controls failed is kept as rejected, and its codes go on the repeat list.
    """
    require_own(upload, by)
    with changing(upload.round):
        _require_state(upload, Upload.State.REVIEW)
        found = review(upload)
        if not (found.offers or found.withheld or found.monitors):
            raise Refusal("Nothing new here matches your codes. Add a sample sheet, or discard it.")
        if found.unmatched and not data.leave_out_unmatched:
            message = (
                f"Samples with no match: {len(found.unmatched):,}. Match them or leave them out."
            )
            raise Refusal(message, field="leave_out_unmatched")
        _require_distinct_tubes(found, upload.round.method.words.evidence)
        declined = _declined(found, data)
        if (unproven := found.runs_that_are(UNPROVEN)) and not data.controls_reason:
            doubts = " ".join(found.verdicts[unproven[0]].faults[:3])
            message = f"{unproven[0]}: {doubts} To accept the run all the same, give a reason."
            raise Refusal(message, field="controls_reason")
        _assign(found, declined)
        if upload.sheet:
            changed = apply_sheet(list(found.verdicts), upload.round.method)
            Run.objects.bulk_update(changed, ["arrays"], 200)
        controls.settle(found.plates, found.verdicts, data.controls_reason)
        # A file that is left out whole can be sent again under its right name.
        ignored = [(seen, role) for seen, role in found.set_aside if role == IGNORE]
        if left_out := [seen.run for seen, _ in found.unmatched + ignored if seen.is_whole_file]:
            upload.runs.filter(pk__in=among(left_out)).update(state=Run.State.DISCARDED)
        upload.state, upload.confirmed = Upload.State.CONFIRMED, found.counts
        upload.confirmed_at = timezone.now()
        upload.save(update_fields=["state", "confirmed", "confirmed_at"])
        codes = found.codes | {target.code for target in found.withheld}
        calls.request(upload.round, upload.lab, [found.aliquots[code] for code in codes])
        not_used = [
            {"tube": rerun.label, "reading": f"{seen.file}, line {seen.line}"}
            for rerun in found.reruns
            for seen in rerun.readings
            if set(rerun.analytes) <= declined.get((rerun.target, seen.id), set())
        ]
        faults = [
            {"file": r.name, "faults": a.faults} for r, a in found.verdicts.items() if a.faults
        ]
        made = {**found.counts, "reruns_not_used": not_used, "controls": faults}
        why = data.controls_reason if unproven else ""
        sealed = upload.round_id
        audit.record("upload.confirmed", upload, by=by, new=made, reason=why, sealed_by=sealed)


@service(Permission.UPLOAD)
def discard(upload: Upload, data: Nothing, *, by: Member) -> None:
    """Stop an upload that is not confirmed. Its files stay, and may be sent again."""
    require_own(upload, by)
    with changing(upload.round):
        _require_state(upload, *Upload.UNSETTLED)
        if upload.job:
            jobs.cancel(upload.job)
        upload.runs.filter(state=Run.State.PENDING).update(state=Run.State.DISCARDED)
        upload.state = Upload.State.DISCARDED
        upload.save(update_fields=["state"])
        audit.record("upload.discarded", upload, by=by, sealed_by=upload.round_id)
