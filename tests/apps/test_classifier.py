"""The classifier's form and API, and the dataset of a large panel."""

import numpy as np
import pandas as pd
from django.urls import reverse

from apps.analyses import dataset
from apps.analyses.models import Analysis
from apps.assays.models import Result
from apps.core.jobs import executor
from apps.randomization.models import Round
from tests.core.drain import drain
from tests.world import CASE, Person, file

QUICK = {"model": ["pls_da"], "splits": 4, "permutations": 2}


def finished(person, round, **body):
    started = person.post("new-classifier", round, body=QUICK | body)
    drain()
    analysis = person.get("analysis", started["id"])["analysis"]
    assert analysis["report"], analysis["job"]
    return analysis


def test_msa_uses_its_calls_and_the_time_is_estimated_first(world, monkeypatch):
    world.enrol(cases=10, controls=10).open_round(open=True).randomize().run_labs()
    me, round, body = world.statistician, world.round, {"case": [CASE]}
    trial = me.post("new-classifier", round, body=QUICK | body, dry_run="true")
    counts = [trial["estimate"][name] for name in ("participants", "features", "fits")]
    assert (trial["id"], counts) == (None, [20, 15, 12])
    assert b"This will take" in me.submit("new-classifier", round, **QUICK, **body).content
    for wrong, message in (
        ({"features": ["D99"]}, "no column"),
        ({"participant": "visit"}, "The portal sets this"),
        ({"site": "lab"}, "The portal sets this"),
        ({"outcome": "outcome_kind"}, "The portal sets this"),
        ({"case": ["flu"]}, "No row has the outcome"),
        ({"model": ["four_stage"], "splits": 1000, "permutations": 999}, "MAX_ANALYSIS_HOURS"),
    ):
        assert message in str(me.refusal("new-classifier", round, body=QUICK | body | wrong))
    assert not Analysis.objects.exists()

    whole = finished(me, round, **body)
    assert all(name.endswith("_call") for name in whole["settings"]["features"])
    assert whole["settings"]["blanks"] == "zero"
    monkeypatch.setattr(executor, "QUICK_SECONDS", 0)  # so that every map is shared
    assert finished(me, round, **body)["report"] == whole["report"]

    uncalled = (
        Result.objects.filter(positive=None, aliquot__lab__name=whole["lab"])
        .exclude(analyte="loh_count")
        .values_list("aliquot", flat=True)
    )
    unusable = pd.Series(list(uncalled)).value_counts()
    fewer = finished(me, round, **body, exclude_unusable=int(unusable.max()))
    assert fewer["report"]["summary"]["left_out"] == (unusable == unusable.max()).sum()


def test_a_large_panel_has_a_short_form_and_only_columns_that_say_something(db):
    y = np.arange(20) < 10
    x = np.random.default_rng(0).normal(10 + y[:, None], 1, (20, 120)).round(3)
    table = pd.DataFrame(x).add_prefix("m").astype(object).copy()
    table.loc[0, "m5"], table.loc[1, "m6"] = "<2", ""
    x[0, 5], x[1, 6] = 2, np.nan
    about = {"id": [f"P{n:02}" for n in range(20)], "outcome": np.where(y, "ill", "well")}
    content = table.assign(**about, age=np.arange(20) % 7 + 50).to_csv(index=False)
    me = Person("founder@study.example", can_create_studies=True)
    answers = {"case": "ill", "marker": "m0", "direction": "higher", "threshold": 10}
    made = me.client.post(reverse("api:table"), {"file": file("t.csv", content), **answers}).json()
    me.study, round = made["study"], made["round"]

    built = dataset.build(Round.objects.get(pk=round), "samples").table
    np.testing.assert_array_equal(built[list(table)], x)
    beside = {"m0_call", "m0_call_reason", "m5_qualifier", "m6_reason"}
    assert {name for name in built if name[0] == "m"} - set(table) == beside
    page = me.page("new-classifier", round).content.decode()
    assert '<textarea name="features"' in page
    assert "m119" not in page

    analysis = finished(me, round, case=["ill"], covariates=["age"])
    assert analysis["report"]["artifacts"]["features"] == [*table, "age"]
    assert not me.get("analysis", analysis["id"])["is_stale"]
    Result.objects.filter(analyte="m77").update(value=1)
    assert me.get("analysis", analysis["id"])["is_stale"]
