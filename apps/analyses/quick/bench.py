"""Codes for a table's rows, and its values stored as a confirmed run of each lab.

They are the rows that an upload leaves, so recalls, overrides and exports need no second path.
"""

import json

import numpy as np
import pandas as pd
from django.utils import timezone

from apps.analyses.quick.markers import Results
from apps.assays import measurements
from apps.assays.models import Assignment, Run, Upload
from apps.assays.services import calls
from apps.core.bulk import copy_rows, insert
from apps.core.models import StoredFile
from apps.randomization import key
from apps.randomization.models import Inclusion, Round, Tube, Wave
from apps.randomization.services.issuing import Issue
from apps.specimens.models import Specimen
from apps.studies.models import Lab, Member
from biomarker_science.assay_kind import RunFile
from biomarker_science.general.reader import summary_of

LAYOUT = "Table of finished data"


def mint(round: Round, rows: pd.DataFrame, ids: pd.DataFrame) -> dict[Lab, pd.DataFrame]:
    """A code for each row. Gives each lab's codes and their aliquots' IDs, by line."""
    wave = Wave.objects.create(round=round, number=1, settings={})
    inclusions = {
        line: Inclusion(round=round, wave=wave, visit_id=visit, specimen_id=specimen)
        for line, visit, specimen in ids.itertuples()
    }
    insert(list(inclusions.values()))
    entries, minted = [], {}
    for lab in round.study.lab_set.order_by("name"):
        own = rows[rows["lab"] == lab.name]
        issue = Issue(wave, lab, len(own))
        for line, replicate in zip(own["visit"].tolist(), own["replicate"].tolist(), strict=True):
            [tube] = issue.code()
            tube.state = Tube.State.RECEIVED
            entries.append((tube, inclusions[line].specimen_id, inclusions[line], replicate))
        issue.save()
        codes = [(aliquot.code, str(aliquot.pk)) for aliquot in issue.aliquots]
        minted[lab] = pd.DataFrame(codes, index=own.index, columns=["code", "aliquot"])
    key.record(entries)
    Specimen.objects.filter(study=round.study).update(in_round=True)
    return minted


def _as_read(wells: pd.DataFrame) -> RunFile:
    """Each cell is a reading of one well."""
    wells = wells.assign(reading=np.arange(len(wells)), plate="", well="")
    readings = wells[["plate", "line"]].assign(
        name=wells["code"], source="", group=wells["analyte"], role="sample"
    )
    arrays = wells[["reading", "analyte", "plate", "well", "word", "sign", "value"]]
    summary = {"samples": wells["code"].nunique(), **summary_of(wells), "unread": []}
    return RunFile(LAYOUT, readings, arrays, summary)


def _assign(run: Run, wells: pd.DataFrame) -> None:
    kind, names = pd.factorize(wells["analyte"])
    # Written as text: a million small lists would keep the garbage collector busy for seconds.
    quoted = np.array([json.dumps(name) for name in names], dtype=object)[kind]
    places = wells.groupby("aliquot", sort=False).indices
    readings = [
        "[" + ",".join(map('["",{},[{}]]'.format, np.asarray(at).tolist(), quoted[at])) + "]"
        for at in places.values()
    ]
    runs = [str(run.pk)] * len(places)
    copy_rows(Assignment, {"run_id": runs, "aliquot_id": list(places), "readings": readings})


def store_results(
    round: Round,
    results: Results,
    minted: dict[Lab, pd.DataFrame],
    file: StoredFile,
    name: str,
    *,
    by: Member,
) -> None:
    for lab, codes in minted.items():
        wells = results.wells.join(codes, on="line", how="inner").reset_index(drop=True)
        if wells.empty:
            continue
        where = {"round": round, "lab": lab, "name": name}
        upload = Upload.objects.create(
            **where,
            by=by,
            state=Upload.State.CONFIRMED,
            confirmed=dict.fromkeys(["set_aside", "unmatched", "reruns"], 0)
            | {"codes": wells["code"].nunique(), "matched": len(wells)},
            confirmed_at=timezone.now(),
        )
        run = Run(**where, upload=upload, number=0, file=file, state=Run.State.ACTIVE)
        read, method = _as_read(wells), round.method
        measurements.attach(run, read, method)
        run.save()
        _assign(run, wells)
        # These codes have no history, so nothing needs to be read back to call them.
        uses = read.arrays[["analyte", "reading"]].assign(sample=wells["aliquot"], tube="")
        calls.store(round, method.call(read.arrays, uses, method.rules, method.lab_settings()))
