"""A run's plates, as a page and in the API."""

from typing import Any

import pandas as pd

from apps.assays import measurements, selectors
from apps.assays.models import Run
from apps.assays.qpcr.services import require_qpcr
from apps.studies.endpoints.pages import StudyPage
from apps.studies.models import Member
from apps.studies.roles import Permission
from biomarker_science.qpcr import plates
from biomarker_science.refusal import Refusal

SHOWN = {"cq": "Cq", "sample": "Cq and sample", "target": "Cq and target"}


def _wells(run: Run, by: Member) -> pd.DataFrame:
    require_qpcr(run.round.method.name)
    selectors.require_readable(run, by)
    if not run.arrays_id:
        raise Refusal("This file has not been read, so it has no wells to show.")
    return plates.judged(measurements.load(run), run.round.method.rules)


def _records(wells: pd.DataFrame) -> list[dict[Any, Any]]:
    return wells.assign(cq=wells["cq"].astype(object).where(wells["cq"].notna(), None)).to_dict(
        "records"
    )


def _about(run: Run, wells: pd.DataFrame) -> dict[str, Any]:
    return {
        "name": run.name,
        "detection_limit": run.round.method.rules.detection_limit,
        "not_in_panel": wells.loc[wells["kind"] == "other", "target"].unique().tolist(),
    }


def every_well(run: Run, by: Member) -> dict[str, Any]:
    wells = _wells(run, by)
    return _about(run, wells) | {"wells": _records(wells)}


def _label(sheet: pd.DataFrame) -> str:
    only = sheet["sample"].iloc[0] if sheet["reading"].nunique() == 1 else ""
    return ", ".join(filter(None, [sheet["plate"].iloc[0], only])) or "Plate"


class PlatePage(StudyPage):
    template_name = "assays/qpcr/plate.html"
    permission = Permission.VIEW_BENCH

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        run, asked = self.target, self.request.GET
        try:
            wells = _wells(run, self.member)
        except Refusal as refusal:
            return super().get_context_data(title=run.name, refusal=refusal)
        sheets = {str(number): own for number, own in enumerate(plates.sheets(wells), 1)}
        if not sheets:
            return super().get_context_data(title=run.name, refusal=Refusal("No well is in use."))
        reading = next((n for n in wells["reading"].unique() if str(n) == asked.get("reading")), -1)
        holding = (n for n, own in sheets.items() if (own["reading"] == reading).any())
        number = asked.get("plate", "") if asked.get("plate") in sheets else next(holding, "1")
        sheet = sheets[number]
        shown = _records(sheet.assign(own=sheet["reading"] == reading))
        rows = plates.grid(sheet["well"].tolist())
        return super().get_context_data(
            title=run.name,
            **_about(run, wells),
            sheets=[(n, _label(own)) for n, own in sheets.items()],
            number=number,
            reading=reading,
            marked=next((well["sample"] for well in shown if well["own"]), ""),
            ways=SHOWN,
            show=asked.get("show") if asked.get("show") in SHOWN else "cq",
            is_plate=rows[0][0] == "A",
            columns=range(1, len(rows[0][1]) + 1),
            rows=[(row, [[shown[at] for at in cell] for cell in cells]) for row, cells in rows],
            counts=sheet["state"].value_counts().to_dict(),
            noted=[well for well in shown if well["note"] or well["omitted"]],
        )
