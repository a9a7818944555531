"""A simulated study of each kind, from its records to its downloads."""

from collections.abc import Callable
from typing import get_args
from uuid import uuid4

import numpy as np
import pandas as pd
from django.urls import reverse

from benchmarks.growth import steps
from benchmarks.growth.meter import Meter
from biomarker_science.analyses.settings.classifier import ModelName
from biomarker_science.simulate import seldi as spectra
from biomarker_science.simulate.gcms import library
from biomarker_science.simulate.haemolysis import series_csv
from biomarker_science.simulate.qpcr import AFFECTED, REFERENCES
from tests.core.drain import drain
from tests.qpcr_world import QpcrWorld
from tests.trace_world import GcmsWorld, SeldiWorld, zipped
from tests.world import CASE, CONTROL, Person, World, file

GROUPS = {"case": [CASE], "control": [CONTROL]}
FEW = {**GROUPS, "splits": 2, "permutations": 0}
MARKERS, MIRNAS, WIDE = 16, 184, 200


def _enrolled(world: World, meter: Meter, first: int = 0, **more: object) -> World:
    cases = meter.people // 2
    return world.enrol(cases, meter.people - cases, first=first or meter.seed, **more)


def _csv(table: pd.DataFrame) -> bytes:
    return table.to_csv(index=False).encode()


def _markers(meter: Meter, is_case: np.ndarray, count: int) -> pd.DataFrame:
    """The first three are higher in cases."""
    noise = np.random.default_rng(meter.seed).normal(10, 1, (len(is_case), count))
    return pd.DataFrame(noise + np.outer(is_case, np.arange(count) < 3)).round(3).add_prefix("m")


def msa(meter: Meter) -> None:
    world = World(uuid4().hex)
    with meter("Enrol, with simulating", "API"):
        _enrolled(world, meter)
    steps.randomize(meter, world.open_round(), qc_percent=10)
    files = {"export.txt": world.export(seed=meter.seed)}
    steps.inspect(meter, "msa", files)
    world.confirm(world.upload(world.export("Check"), by=world.other_lab), world.other_lab)
    steps.upload(meter, world, files)
    steps.recall(meter, world, min_height=150)
    steps.reveal(meter, world.plan())
    by = world.statistician
    steps.analyse(meter, by, world.round, "accuracy", **GROUPS, marker="loh_count")
    steps.analyse(meter, by, world.round, "agreement")
    steps.analyse(meter, by, world.round, "bias", **GROUPS)
    steps.analyse(meter, by, world.round, "cutoffs", control=[CONTROL], min_pairs=10)
    steps.analyse(meter, by, world.round, "classifier", **FEW, model=["xgboost"])
    steps.download(meter, world.coordinator, world.round)
    steps.amend(meter, world)


def kits(meter: Meter) -> None:
    world, people = World(uuid4().hex).open_round(), [f"P{n}" for n in range(meter.people)]
    by, visits = world.data_manager, [{"participant": p, "visit": "baseline"} for p in people]
    by.post("participants", body=[{"participant": p, "site": "zzNorth"} for p in people])
    by.post("visits", body=visits)
    with meter("Issue kits", "API"):
        world.coordinator.post("issue-kits", world.round, body={"count": meter.people})
    with meter("Labelling sheet", "page"):
        steps.fetch(world.repository, "labels", world.round)
    with meter("Labelling sheet", "API"):
        tubes = steps.every_row(world.repository, "labels", world.round)
    used = pd.DataFrame(tubes)[["barcode", "type"]]
    kit = pd.factorize(used["barcode"].str[:-2])[0]
    used = used.assign(participant=np.array(people)[kit], visit="baseline")
    steps.take_in(meter, by, "specimens", _csv(used), "API")
    with meter("Claim kits", "API"):
        assert world.coordinator.post("claim-kits", world.round)["claimed"] == meter.people
    with meter("Tubes", "page"):
        steps.fetch(world.repository, "tubes", world.round)


def general(meter: Meter) -> None:
    """Two cohorts of the given size: a model from the first is tried on the second."""
    world, is_case = World(uuid4().hex), np.arange(meter.people) % 2 == 0
    center, by = world.coordinator, world.statistician
    assay = center.post("assays", body={"name": "Panel", "kind": "general"})["id"]
    values = _markers(meter, np.tile(is_case, 2), MARKERS)
    center.patch("assay", assay, body={"analytes": [{"name": m, "threshold": 11} for m in values]})
    rounds = []
    for at, (cohort, way) in enumerate([("Training", "API"), ("Later", "page")]):
        center.post("cohorts", body={"name": cohort})
        numbers = at * meter.people + np.arange(meter.people)
        people = pd.DataFrame({"participant": [f"P{number}" for number in numbers]})
        visits = people.assign(visit="baseline")
        for name, rows in {
            "participants": people.assign(site="zzNorth", cohort=cohort),
            "visits": visits.assign(outcome=np.where(is_case, CASE, CONTROL)),
            "specimens": visits.assign(barcode=[f"S{n}" for n in numbers], type="urine"),
        }.items():
            steps.take_in(meter, world.data_manager, name, _csv(rows), way)
        steps.randomize(meter, world.open_round(cohort, assay="Panel", cohort=cohort), qc_percent=0)
        codes = {
            int(r["barcode"][1:]): r["label"] for r in world.repository.rows("labels", world.round)
        }
        files = {"results.csv": _csv(values.loc[list(codes)].assign(code=list(codes.values())))}
        steps.inspect(meter, "table", files)
        steps.upload(meter, world, files, way)
        steps.reveal(meter, world)
        rounds.append(world.round)
    first, later = rounds
    trained = steps.analyse(meter, by, first, "classifier", **FEW, model=["random_forest"])
    steps.analyse(meter, by, first, "contrasts", **FEW, model=["pls_da"])
    steps.analyse(meter, by, first, "explore")
    model = steps.freeze(meter, by, trained)
    steps.analyse(meter, by, later, "validation", **GROUPS, frozen=model)
    steps.analyse(
        meter, by, later, "update", **GROUPS, frozen=model, method="intercept", resamples=200
    )
    steps.download(meter, center, later)
    steps.amend(meter, world)


def table(meter: Meter) -> None:
    is_case = np.arange(meter.people) % 2 == 0
    rows = _markers(meter, is_case, 5).assign(outcome=np.where(is_case, CASE, CONTROL))
    by = Person(f"{uuid4()}@study.example", can_create_studies=True)
    form = {"case": CASE, "marker": "m0", "direction": "higher", "name": str(uuid4())}
    rows.insert(0, "participant", [f"P{number}" for number in rows.index])
    form["file"] = file("simulated.csv", _csv(rows))
    with meter("Analyse a table: take it in", "API"):
        made = by.client.post(reverse("api:table"), form).json()
    assert "study" in made, made
    by.study = made["study"]
    with meter("Analyse a table: its report", "job"):
        drain()
    with meter("Report", "page"):
        steps.fetch(by, "report", made["round"])


def models(meter: Meter) -> None:
    """Two splits of each, on a table that is wider than long at the smaller size."""
    is_case = np.arange(meter.people) % 2 == 0
    rows = _markers(meter, is_case, WIDE).assign(outcome=np.where(is_case, CASE, CONTROL))
    asked = ["outcome=outcome", f"case={CASE}", "splits=2", "permutations=0"]
    for model in get_args(ModelName):
        steps.on_table(meter, model, "classifier", _csv(rows), *asked, f"model={model}")


def _haemolysis(meter: Meter, world: QpcrWorld) -> None:
    """A series of the whole panel, with a replicate of each dilution for 20 people."""
    steady = [name for name in world.panel if name not in AFFECTED]
    rng, replicates = np.random.default_rng(meter.seed), max(3, meter.people // 20)
    body = {"file": file("series.csv", series_csv(rng, AFFECTED, steady, replicates))}
    with meter("Dilution series", "API"):
        series = world.lab.post("dilution-series", world.assay, body=body)["id"]
    with meter("Dilution series", "page"):
        steps.fetch(world.coordinator, "series", series)
    world.coordinator.post("adopt-series", series)


def qpcr(meter: Meter) -> None:
    world = _enrolled(QpcrWorld(uuid4().hex, size=MIRNAS), meter, effect=2)
    steps.randomize(meter, world.open_round())
    files = world.files(seed=meter.seed)
    steps.inspect(meter, "qpcr", files)
    steps.upload(meter, world, {"plates.zip": zipped(files)})
    _haemolysis(meter, world)
    steps.recall(meter, world)
    steps.reveal(meter, world)
    by = world.statistician
    steps.analyse(meter, by, world.round, "references")
    steps.analyse(meter, by, world.round, "screening", **GROUPS)
    steps.analyse(
        meter, by, world.round, "signature", **GROUPS, candidates=4, repeats=1, permutations=0
    )
    steps.download(meter, world.coordinator, first := world.round)
    world.open_round("Second").randomize().deliver().confirm(
        world.send({"plates.zip": zipped(world.files(seed=meter.seed + 1))})
    )
    world.lock().unblind()
    steps.analyse(meter, by, first, "platforms", other_round=world.round, references=REFERENCES)
    steps.amend(meter, world)


def _traces(meter: Meter, world: World, model: str, **changes: object) -> str:
    """Gives the classifier's ID. The round is recalled to the assay with `changes`."""
    steps.randomize(meter, _enrolled(world, meter).open_round())
    files = world.files(seed=meter.seed)
    steps.inspect(meter, world.kind, files)
    steps.upload(meter, world, {"files.zip": zipped(files)})
    steps.recall(meter, world, **changes)
    steps.reveal(meter, world)
    made = steps.analyse(meter, world.statistician, world.round, "classifier", **FEW, model=[model])
    steps.download(meter, world.coordinator, world.round)
    return made


def seldi(meter: Meter) -> None:
    """A model from the first cohort is tried on a second of half the size."""
    world = SeldiWorld(uuid4().hex)
    world.points, by = spectra.POINTS, world.statistician
    model = steps.freeze(meter, by, _traces(meter, world, "boosted_logistic", baseline_points=90))
    each = meter.people // 4
    world.enrol(each, each, first=meter.seed + meter.people, cohort="Later")
    world.open_round("Second", cohort="Later").randomize().deliver()
    world.confirm(world.send({"files.zip": zipped(world.files(seed=meter.seed))}))
    world.lock().unblind()
    steps.analyse(meter, by, world.round, "validation", **GROUPS, frozen=model)
    steps.analyse(meter, by, world.round, "heat_maps", bundled=False, frozen=model)
    steps.analyse(meter, by, world.round, "peak_errors", frozen=model)


def gcms(meter: Meter) -> None:
    world = GcmsWorld(uuid4().hex)
    by, trained = world.statistician, _traces(meter, world, "pls_da", least_minutes=0.1)
    by.post("libraries", body={"file": file("simulated.msp", library())})
    drain()
    with meter("Identify compounds", "API"):
        started = by.post("identify-compounds", trained)["id"]
        drain()
        found = by.get("compounds", started)["identification"]
    assert found["report"], found["job"]


# Each study, its smaller size, and what that counts.
STUDIES: dict[str, tuple[Callable[[Meter], None], int, str]] = {
    "msa": (msa, 500, "pairs"),
    "kits": (kits, 500, "kits"),
    "general": (general, 317, f"people in each of two cohorts, {MARKERS} markers"),
    "table": (table, 2000, "rows of 5 markers"),
    "models": (models, 143, f"people, {WIDE} markers"),
    "qpcr": (qpcr, 61, f"people, {MIRNAS} miRNAs"),
    "seldi": (seldi, 84, f"spectra of {spectra.POINTS:,} points"),
    "gcms": (gcms, 143, "runs, each a twentieth of a real one's scans"),
}
