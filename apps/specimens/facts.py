"""What the clinic knows of visits and their specimens, under one name for each field."""

from operator import methodcaller
from typing import Any

import pandas as pd
from django.db.models import QuerySet

from apps.core.bulk import frame, text
from apps.specimens.models import Specimen, Visit
from apps.studies.models import Study
from biomarker_science.design.fields import Field, Kind, hours_between

_OF_VISIT = {
    "participant": "participant__code",
    "visit": "name",
    "site": "participant__site__name",
    "outcome": "outcome__name",
    "outcome_kind": "outcome__kind",
    **{name: f"participant__{name}" for name in ("sex", "age", "enrolled_on")},
    **{name: name for name in ("date", "stage", "grade", "cytology")},
}
_OF_SPECIMEN = ("collected_at", "frozen_at", "storage_celsius", "freeze_thaws")

# Paths from any record that has a `visit` and a `specimen`.
COLUMNS = {
    **{name: f"visit__{path}" for name, path in _OF_VISIT.items()},
    **{name: f"specimen__{name}" for name in _OF_SPECIMEN},
}
OWN_FIELDS = ["visit__participant__extra", "visit__extra", "specimen__extra"]
WITHDRAWN_ON = "visit__participant__withdrawn_on"

BUILT_IN = [
    Field("collected_at", "Collection date", "date", of_specimen=True),
    Field("hours_to_freezing", "Hours to freezing", "number", of_specimen=True),
    Field("storage_celsius", "Storage temperature", "number", of_specimen=True),
    Field("freeze_thaws", "Freeze-thaw count", "number", of_specimen=True),
    Field("volume_left_ml", "Volume left (mL)", "number", of_specimen=True),
    Field("in_round", "In a round", "category", of_specimen=True),
    Field("site", "Site", "category"),
    Field("age", "Age", "number"),
    Field("sex", "Sex", "category"),
    Field("enrolled_on", "Enrolment date", "date"),
    Field("visit", "Visit", "category"),
    Field("date", "Visit date", "date"),
    Field("stage", "Stage", "category"),
    Field("grade", "Grade", "category"),
    Field("cytology", "Cytology", "category"),
]
_TAKEN = {*COLUMNS, *(field.name for field in BUILT_IN)} | {
    *("visit_id", "specimen_id", "withdrawn_on", "barcode", "type", "volume_ml", "reserved_ml"),
}
_KINDS: dict[str, Kind] = {"number": "number", "date": "date"}


def own_fields(study: Study) -> dict[Field, tuple[str, str]]:
    """Each with its table and its key there. One named like a built-in column is `own.NAME`."""
    return {
        Field(
            f"own.{own.name}" if own.name in _TAKEN else own.name,
            own.label or own.name.replace("_", " ").capitalize(),
            _KINDS.get(own.type, "category"),
            of_specimen=own.table == "specimen",
        ): (own.table, own.name)
        for own in study.studyfield_set.order_by("name")
    }


def _typed(values: Any, kind: Kind) -> pd.Series:
    if kind == "number":
        return values.astype(float)
    if kind == "date":
        return pd.to_datetime(values, utc=True).dt.tz_localize(None).dt.as_unit("us")
    return values.astype(object).replace({True: "yes", False: "no", "": None})


def table(
    study: Study, visits: QuerySet[Visit], specimens: QuerySet[Specimen]
) -> tuple[pd.DataFrame, list[Field]]:
    """A row for each specimen, or for a visit that has none; and the study's own fields.

    A participant's rows are in order: the earliest visit first, and in it the least thawed.
    """
    of_visits = frame(
        visits.filter(study=study),
        visit_id=text("pk"),
        withdrawn_on="participant__withdrawn_on",
        _participant="participant__extra",
        _visit="extra",
        **_OF_VISIT,
    )
    stored = (*_OF_SPECIMEN, "barcode", "type", "volume_ml", "reserved_ml", "in_round")
    of_specimens = frame(
        specimens.filter(study=study),
        specimen_id=text("pk"),
        visit_id=text("visit"),
        _specimen="extra",
        **{name: name for name in stored},
    )
    rows = of_visits.merge(of_specimens, "left", "visit_id")
    own = own_fields(study)
    for field, (source, key) in own.items():
        rows[field.name] = rows[f"_{source}"].map(methodcaller("get", key), na_action="ignore")
    collected, frozen = (_typed(rows[name], "date") for name in ("collected_at", "frozen_at"))
    rows["hours_to_freezing"] = hours_between(collected, frozen)
    left = rows["volume_ml"].astype(float) - rows["reserved_ml"].astype(float)
    rows["volume_left_ml"] = left.round(9)  # so that 0.3 less 0.1 is not short of 0.2
    for field in [*BUILT_IN, *own]:
        rows[field.name] = _typed(rows[field.name], field.kind)
    rows["collected_at"] = rows["collected_at"].fillna(rows["date"])
    first_drawn = rows.groupby("visit_id")["collected_at"].transform("min")
    rows = rows.assign(_when=rows["date"].fillna(first_drawn))
    order = ["participant", "_when", "visit", "freeze_thaws", "barcode"]
    return rows.sort_values(order, ignore_index=True).filter(regex="^[^_]"), list(own)
