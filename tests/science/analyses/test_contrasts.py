import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pydantic import ValidationError

from biomarker_portal.cli import main
from biomarker_science.analyses.classifier import findings, gather
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings import ClassifierSettings, ContrastsSettings
from biomarker_science.analyses.settings.contrasts import Contrast
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.refusal import Refusal

FEW = {"splits": 2, "permutations": 1, "seed": 5}


def table(shift=3.0):
    """Triplicates of people with a fingerprint each. Only `healthy` differs from `cancer`."""
    rng = np.random.default_rng(0)
    groups = np.repeat(["cancer", "healthy", "stones", "rare"], [16, 14, 12, 2])
    people = rng.normal(size=(len(groups), 6))
    people[groups == "healthy", :2] += shift
    values = np.repeat(people, 3, axis=0) + rng.normal(0, 0.01, (3 * len(groups), 6))
    return pd.DataFrame(values, columns=list("abcdef")).assign(
        participant=np.repeat([f"P{n}" for n in range(len(groups))], 3),
        outcome=np.repeat(groups, 3),
    )


def run(shift=3.0, **given):
    settings = ContrastsSettings(**given)
    executor = LocalExecutor(settings.seed, workers=1)
    return ANALYSES["contrasts"].run(Dataset(table(shift)), settings, executor)


def test_every_row_is_the_classifier_run_alone_and_a_small_group_sinks_no_other():
    report = run(shift=1, case=["cancer"], **FEW)
    rows = report.artifacts["rows"]
    assert [(row["contrast"], row["summary"]["controls"]) for row in rows[::3]] == [
        ("cancer vs healthy", 14),
        ("cancer vs stones", 12),
        ("cancer vs healthy + rare + stones", 28),
    ]
    assert "Too few controls: 2" in report.artifacts["not_run"]["cancer vs rare"]
    assert any(note.startswith("cancer vs rare was not run. Too few") for note in report.notes)
    settings = ClassifierSettings(
        case=["cancer"], control=["stones"], model=["random_forest", "svm", "pls_da"], **FEW
    )
    alone = findings.find(gather(Dataset(table(1)), settings), settings, LocalExecutor(5, 1))
    for cells, row, model in zip(
        report.tables[0].rows[3:], rows[3:], alone.models[::-1], strict=False
    ):
        names = ("accuracy", "guessing_accuracy", "sensitivity", "specificity", "auc")
        means = [model.measures[name].mean for name in names]
        assert cells[1:8] == [model.title, *means, model.evaluation.p]
        assert row["summary"]["shuffled_auc"] == model.evaluation.shuffled.mean()


def test_p_is_adjusted_for_the_rows_and_a_fingerprint_is_no_signal():
    asked = {"contrasts": ["cancer vs healthy", "Cancer VS stones", "CANCER versus healthy"]}
    asked |= {"model": ["pls_da"], "splits": 4, "features": list("abcdef")}
    real, null = run(**asked, permutations=39).tables[0].rows
    assert real[-3:] == [1 / 40, 2 / 40, "Yes"]
    assert (null[-2], null[-1], null[3]) == (null[-3], "Not shown", pytest.approx(5 / 9))
    coarse = run(**asked, permutations=19)
    assert coarse.tables[0].rows[0][-3:] == [1 / 20, 2 / 20, "Too few permutations"]
    assert any("It takes 39" in note for note in coarse.notes)
    assert run(**asked, permutations=0).tables[0].rows[0][-3:] == [None, None, "Not tested"]


def test_the_defaults_can_reach_significance_and_take_minutes_at_the_papers_size():
    settings, seconds = ContrastsSettings(), 0.0
    for people in (72 + 70, 72 + 89, 72 + 46, 72 + 205):
        for model in settings.model:
            own = settings.of_row(Contrast(["a"], ["b"]), model, 4)
            seconds += own.resampling().seconds(model, people, 8400, 1, own.options())
            assert own.permutations == (0 if model == "random_forest" else 8 * 20 - 1)
    assert seconds / 2 < 300
    forests = ContrastsSettings(model=["random_forest"])
    assert forests.of_row(Contrast(["a"], ["b"]), "random_forest", 4).permutations == 4 * 20 - 1


def test_an_untested_forest_says_how_to_test_it():
    asked = {"contrasts": ["cancer vs healthy"], "model": ["pls_da", "random_forest"]}
    report = run(**asked, splits=2, features=list("abcdef"))
    assert [row[-1] for row in report.tables[0].rows] == ["Yes", "Not tested"]
    assert any("Ask for 39 permutations" in note for note in report.notes)


def test_a_contrast_that_handling_could_explain_is_named_first():
    samples = table()
    samples["batch"] = np.where(samples["outcome"] == "healthy", "late", "early")
    asked = ["cancer vs healthy", "cancer vs stones"]
    settings = ContrastsSettings(contrasts=asked, model=["pls_da"], features=list("abcdef"), **FEW)
    first = ANALYSES["contrasts"].run(Dataset(samples), settings, LocalExecutor(5, 1)).notes[0]
    assert re.fullmatch(r"Possible bias: .*batch.* This concerns cancer vs healthy\.", first)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "Name the case groups"),
        ({"case": ["cancer", "healthy", "stones", "rare"]}, "no controls"),
        ({"case": ["cancer"], "features": ["zz"]}, "^features"),
        ({"contrasts": ["cancer vs rare", "cancer vs cancer"]}, "No contrast can be run.*Too few"),
    ],
)
def test_what_leaves_nothing_to_run_is_refused(given, cause):
    with pytest.raises(Refusal, match=cause):
        run(**given, **FEW)


@pytest.mark.parametrize("text", ["cancer", "cancer vs", "a| vs b", "a vs b vs c"])
def test_a_contrast_has_two_sides(text):
    with pytest.raises(ValidationError, match="is not a contrast"):
        ContrastsSettings(contrasts=[text])


def test_on_the_command_line(tmp_path):
    table().to_csv(path := tmp_path / "samples.csv", index=False)
    given = ["contrasts=cancer|stones vs healthy", "model=pls_da", "splits=2", "permutations=0"]
    options = [word for pair in given for word in ("--set", pair)]
    done = CliRunner().invoke(main, ["analyze", "contrasts", str(path), "--json", *options])
    [row] = json.loads(done.stdout)["artifacts"]["rows"]
    assert (row["summary"]["cases"], row["summary"]["auc"]) == (28, 1)
    freezing = ["analyze", "contrasts", str(path), "--freeze", str(tmp_path / "model.json")]
    assert CliRunner().invoke(main, [*freezing, *options]).exit_code == 2
