"""For `limits`: simulated studies that are just too large for one step in the portal."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import connection

from apps.analyses.models import Analysis, FrozenModel, Scoring
from apps.core import files
from apps.studies.models import Site
from benchmarks.analysis_limits import Case, names
from biomarker_science.refusal import Refusal
from tests.world import CASE, Person, World


def refused(answer: Any) -> None:
    if answer.status_code == 400:
        raise Refusal(answer.text)


def _posting(by: Person, route: str, round: str, **body: Any) -> Callable[[], None]:
    url = by.url(f"api:{route}", round)
    return lambda: refused(by.client.post(url, body, "application/json"))


def _wave() -> Callable[[], None]:
    """100 visits, 20 times over, at 51 labs."""
    world = World("wave").enrol(50, 50).open_round()
    world.coordinator.post("labs", body=[{"name": name} for name in names(50)])
    return _posting(world.coordinator, "randomize", world.round, replicates=20, qc_percent=0)


def _long_list() -> Callable[[], None]:
    by = World("list").coordinator
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Site._meta.db_table} (id, study_id, updated_at, name, description) "
            "SELECT gen_random_uuid(), %s, now(), n, '' FROM generate_series(1, 1048574) n",
            [by.study],
        )
    return lambda: refused(by.client.get(by.url("api:sites"), {"export": "xlsx"}))


def _fourth_model(world: World) -> Callable[[], None]:
    """The models and the three scorings are planted, as only their number counts."""
    analysis = Analysis.objects.filter(round=world.round).first()
    assert analysis
    shared = {"by": analysis.by, "job": analysis.job}
    blind = world.open_round("Blind").randomize().round
    for number in range(4):
        model = FrozenModel.objects.create(
            study_id=world.study,
            number=number,
            analysis=analysis,
            assay_version=analysis.round.assay_version,
            learner="pls_da",
            file=files.store(b"%d" % number),
            **shared,
        )
        if number < 3:
            Scoring.objects.create(round_id=blind, model=model, report={}, **shared)
    return _posting(world.statistician, "model-agreement", blind, frozen=model.file_id)


def cases() -> list[Case]:
    world = World("analysed").enrol(10, 10).open_round().randomize().run_labs().lock().unblind()
    slow = {"case": [CASE], "model": ["four_stage"], "splits": 1000, "permutations": 999}
    analysing = _posting(world.statistician, "new-classifier", world.round, **slow)
    return [
        ("MAX_ANALYSIS_HOURS", lambda: analysing),
        ("3 models", partial(_fourth_model, world)),
        ("100,000 codes", _wave),
        ("1,048,576 rows", _long_list),
    ]
