"""Drawing a case-control set from a cohort, and keeping it."""

import pandas as pd

from apps.core import audit
from apps.core.bulk import insert
from apps.randomization.models.selection import Selected, Selection
from apps.randomization.selection import check, selectors
from apps.randomization.selection.schemas import NewSelection
from apps.specimens import facts
from apps.specimens import selectors as bank
from apps.studies import selectors as design
from apps.studies.access import hold, service
from apps.studies.models import Member, OutcomeGroup, Study
from apps.studies.roles import Permission
from biomarker_science.design.selection import Rules, select
from biomarker_science.refusal import Refusal

Kind = OutcomeGroup.Kind


def _groups(named: list[str], others: list[str], kind: str, by: Member) -> list[str]:
    """The named groups; with none, those of this kind that are not named for the other side."""
    groups, field = design.groups(by), f"{kind}_groups"
    taken = {name.lower() for name in others}
    names = [design.by_name(groups, name, field).name for name in named] or [
        name for name in design.names(groups.filter(kind=kind)) if name.lower() not in taken
    ]
    if not names:
        raise Refusal(f"Choose at least one group of {kind}s.", field=field)
    if both := [name for name in names if name.lower() in taken]:
        raise Refusal(f"{both[0]} cannot be both case and control. Choose one.", field=field)
    return list(dict.fromkeys(names))


def _specimen_type(name: str, by: Member) -> str:
    types = selectors.specimen_types(by)
    if not types:
        raise Refusal("The study has no specimens yet. Record or import them first.")
    if len(found := [kind for kind in types if name.lower() in ("", kind)]) != 1:
        raise Refusal(f"Choose one of: {', '.join(types)}.", field="specimen_type")
    return found[0]


def _barred(rows: pd.DataFrame, data: NewSelection) -> dict[str, pd.Series]:
    is_control = rows["outcome"].isin(data.control_groups)
    ever_a_case = rows["participant"][(rows["outcome_kind"] == Kind.CASE) & ~is_control]
    return {
        "consent withdrawn": rows["withdrawn_on"].notna(),
        "a case at another visit": is_control & rows["participant"].isin(ever_a_case),
        f"no {data.specimen_type} specimen": rows["specimen_id"].isna(),
    }


@service(Permission.SELECT)
def draw(study: Study, data: NewSelection, *, by: Member, dry_run: bool = False) -> Selection:
    """A dry run gives the same selection, unsaved and with no ID."""
    if not dry_run:
        hold(study)
    if study.selections.filter(name__iexact=data.name).exists():
        raise Refusal("The study already has a selection of this name.", field="name")
    cohort = design.by_name(design.cohorts(by), data.cohort, "cohort")
    settled = {
        "cohort": cohort.name,
        "specimen_type": _specimen_type(data.specimen_type, by),
        "case_groups": _groups(data.case_groups, data.control_groups, Kind.CASE, by),
        "control_groups": _groups(data.control_groups, data.case_groups, Kind.CONTROL, by),
    }
    data = data.model_copy(update=settled)
    rows, own = facts.table(
        study,
        bank.visits(by).filter(participant__cohort=cohort),
        bank.specimens(by).filter(visit__participant__cohort=cohort, type=data.specimen_type),
    )
    rules = Rules(**data.model_dump(exclude={"name", "cohort", "specimen_type"}))
    drawn = select(rows, [*facts.BUILT_IN, *own], rules, _barred(rows, data))
    groups = drawn.rows["outcome"]
    compared = drawn.rows.assign(case_group=groups.where(groups.isin(data.case_groups)))
    selection = Selection(
        study=study,
        cohort=cohort,
        name=data.name,
        settings=data.model_dump(),
        report=drawn.report.model_dump(),
        design_check=check.of_rows(study, compared, own).model_dump(),
    )
    if dry_run:
        selection.pk = None
        return selection
    selection.save()
    chosen = zip(drawn.rows["visit_id"], drawn.rows["specimen_id"], groups, strict=True)
    insert(
        [Selected(selection=selection, visit_id=v, specimen_id=s, group=g) for v, s, g in chosen]
    )
    made = {**selection.settings, "selected": len(groups)}
    audit.record("selection.drawn", selection, by=by, new=made)
    return selection
