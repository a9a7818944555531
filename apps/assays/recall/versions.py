"""What differs between two assay versions, and whether a round can move from one to the other."""

from typing import Any

from apps.assays import measurements
from apps.assays.models import Run
from apps.core.inputs.schema import describe
from apps.randomization.models import Round
from apps.studies.models import AssayVersion
from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

ANOTHER_ROUND = "Open a new round for it."


def require_fit(round: Round, version: AssayVersion) -> None:
    """Readings were matched to tubes and markers when they were confirmed, and stay so.

    A blind coordinator reads these refusals, so they name no code or file.
    """
    method, old, new = round.method, round.assay_version.rules, version.rules
    if lack := method.unready(new):
        raise Refusal(f"{version} is not ready for a round. {lack}")
    if method.tubes(new) != method.tubes(old):
        raise Refusal(f"{version} needs other tubes than this round's. {ANOTHER_ROUND}")
    is_sealed = not round.is_revealed and round.runs.filter(state__in=Run.CONFIRMED).exists()
    for name in method.fixed_while_blind if is_sealed else ():
        if getattr(old, name) != getattr(new, name):
            raise Refusal(
                f'{version} changes "{method.settings.model_fields[name].title}". Bench totals '
                "could then give results away, so a blinded round with results keeps its own."
            )
    if round.pass_mark and version.method.positive_from is None:
        raise Refusal(f"{version} has no threshold, and labs qualify by their calls in this round.")
    was, now = method.measured, version.method.measured
    for name in [name for name in was if name in now]:
        # A file's values are put in the assay's unit as they are read.
        same = (was[name].unit, was[name].qualitative) == (now[name].unit, now[name].qualitative)
        if not same and round.runs.filter(state__in=Run.LIVE).exists():
            raise Refusal(
                f"{version} gives {name} another unit or type than the uploaded values were read "
                f"in. {ANOTHER_ROUND}"
            )
    before, after = method.control_groups, version.method.control_groups
    added = [analyte for analyte in after if analyte not in before]
    moved = [analyte for analyte in after if before.get(analyte, after[analyte]) != after[analyte]]
    if not (added or moved):
        return
    codes = round.aliquots.filter(is_retired=False).values_list("pk", flat=True)
    matched = measurements.in_force(
        measurements.uses_of(list(codes), Run.State.ACTIVE, Run.State.REJECTED)
    )
    tubes = {(sample, tube) for sample, tube, _ in matched}
    lacking = [a for a in added if any((*tube, a) not in matched for tube in tubes)]
    # An analyte that stands alone can be uploaded later, and takes nothing from the others.
    if lacking and not method.stands_alone:
        raise Refusal(
            f"{version} adds {listed(lacking)}, which the confirmed runs were not matched for. "
            f"{ANOTHER_ROUND}"
        )
    if moved and matched:
        raise Refusal(
            f"{version} puts {listed(moved)} in another multiplex than the confirmed runs were "
            f"matched for. {ANOTHER_ROUND}"
        )


def _settings(version: AssayVersion) -> dict[str, Any]:
    """By title. A table's rows go by their first cell: `FGA: Lower limit`."""
    values, flat = version.all_settings, {}
    for spec in describe(version.assay.method.settings):
        if spec.type != "rows":
            value = values[spec.name]
            flat[spec.title] = ", ".join(map(str, value)) if spec.many else value
            continue
        first, *cells = spec.row
        for row in values[spec.name]:
            name = f"{spec.title}, {row[first.name]}"
            flat |= {f"{name}: {cell.title}": row[cell.name] for cell in cells}
    return flat


def changed_settings(old: AssayVersion, new: AssayVersion) -> list[dict[str, Any]]:
    before, after = _settings(old), _settings(new)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    return [
        {"setting": name, "old": was, "new": now}
        for name, (was, now) in pairs.items()
        if was != now and (was, now) not in [(None, ""), ("", None)]
    ]
