import pandas as pd
import plotly.graph_objects as go
import pytest

from biomarker_science.refusal import Refusal

WORDS = {"+": "positive", "-": "negative", "?": None}


def results(patterns, labs="AB", **more):
    """`{"+-": 2}` is two samples that are positive in A and negative in B. A space: not run."""
    calls = [pattern for pattern, n in patterns.items() for _ in range(n)]
    rows = [
        (f"K7M2-{sample:03}", lab, WORDS[call])
        for sample, pattern in enumerate(calls)
        for lab, call in zip(labs, pattern, strict=True)
        if call != " "
    ]
    return pd.DataFrame(rows, columns=["sample", "lab", "result"]).assign(**more)


@pytest.fixture
def agreement(analyse):
    return lambda data, **values: analyse("agreement", data, **values)


@pytest.mark.public_data
def test_the_six_lab_study_matches_r(agreement, reference):
    pairs = [pair for name, pair in reference["agreement_paper_001"].items() if name != "how"]
    assert len(pairs) == 5
    for r in pairs:
        both, (first, second) = r["both_positive"], r["positives"]
        cells = {"++": both, "+-": first - both, "-+": second - both}
        summary = agreement(results(cells | {"--": r["n"] - sum(cells.values())})).summary
        for name in ("agreement", "expected", "kappa", "kappa_se"):
            assert summary[name] == pytest.approx(r[name], abs=1e-6)
        assert summary["fisher_p"] == pytest.approx(r["fisher_p"], rel=1e-6)


def test_agreement_that_comes_from_calling_nearly_everything_negative(agreement):
    report = agreement(results({"++": 3, "-+": 2, "--": 79}))
    assert report.summary["expected"] == pytest.approx(0.909, abs=5e-4)
    assert report.summary["positive_agreement"] == pytest.approx(6 / 8)
    assert report.summary["negative_agreement"] == pytest.approx(158 / 160)
    assert report.summary["positive_rate_second"] == pytest.approx(5 / 84)
    assert "Nearly everything was called one way (negative)" in report.notes[0]
    assert agreement(results({"++": 40, "-+": 2, "--": 42})).notes == []


def test_no_calls_and_lone_samples_are_counted_and_not_compared(agreement, table_of):
    table = results({"++": 5, "+-": 2, "-+": 1, "--": 7, "+?": 3, "??": 1, "- ": 9})
    report = agreement(table.assign(result_reason="Too weak"))
    assert table_of(report, "Calls").rows == [
        ["A positive", 5, 2, 3, 10],
        ["A negative", 1, 7, 0, 8],
        ["A no call", 0, 0, 1, 1],
        ["Total", 6, 9, 4, 19],
    ]
    assert [report.summary[n] for n in ("compared", "no_call", "one_lab_only")] == [15, 4, 9]
    assert table_of(report, "Why").rows == [["A", "Too weak", 1], ["B", "Too weak", 4]]
    measures = {row[0]: row[1:3] for row in table_of(report, "Agreement").rows}
    assert measures["Positives at A confirmed by B"] == [5, 7]
    assert measures["Negatives at B confirmed by A"] == [7, 9]


@pytest.mark.parametrize(
    ("rule", "positive", "negative", "no_call"),
    [("unanimous", 1, 1, 3), ("majority", 2, 2, 1), ("any_positive", 4, 1, 0)],
)
def test_replicates_count_once(agreement, table_of, rule, positive, negative, no_call):
    table = results({"++?+": 1, "---+": 1, "++-+": 1, "+--+": 1, "+- +": 1}, labs="AAAB")
    report = agreement(table, replicates=rule)
    assert [row[1] for row in table_of(report, "Calls").rows] == [positive, negative, no_call, 5]
    assert any("disagreed in 3 of 5 sets" in note for note in report.notes)


def test_other_markers_are_summarized_on_samples_called_in_both(agreement, table_of):
    table = pd.concat(
        [
            results({"++": 5, "--": 5}, marker="score"),
            results({"++": 2, "+-": 1, "--": 3, "?-": 4}, marker="FGA"),
        ]
    )
    report = agreement(table, marker="score")
    assert report.summary["kappa"] == report.summary["kappa_high"] == 1
    assert report.summary["kappa_low"] < 0.6
    assert table_of(report, "By marker").rows[0][:7] == ["FGA", 6, 4, 2, 1, 3, 5 / 6]
    assert len(go.Figure(report.figures[0].plotly).layout.yaxis.ticktext) == 2
    assert any("leads with score" in note for note in agreement(table).notes)
    with pytest.raises(Refusal, match="one of FGA and score"):
        agreement(table, marker="TH01")


def test_every_pair_of_several_labs(agreement):
    report = agreement(results({"+++": 4, "++-": 2, "---": 4}, labs="ABC"))
    pairs = [(p["first"], p["second"], p["agreement"]) for p in report.artifacts["pairs"]]
    assert pairs == [("A", "B", 1), ("A", "C", 0.8), ("B", "C", 0.8)]
    assert "agreement ranged from 80.0% to 100.0%" in report.answer


def test_a_persons_visits_are_not_independent(agreement):
    once = results({"++": 15, "+-": 3, "-+": 2, "--": 20})
    visits = [once.assign(participant=once["sample"], sample=once["sample"] + v) for v in "abcd"]
    expected, found = agreement(once).summary, agreement(pd.concat(visits)).summary
    # Worth 40 samples, less a little for having to estimate that; as 160, kappa's limit is 0.63.
    for name in ("agreement_low", "kappa_low"):
        assert expected[name] - 0.04 < found[name] <= expected[name]
    assert (found["compared"], found["fisher_p"]) == (160, None)


@pytest.mark.parametrize(
    ("patterns", "said"),
    [
        ({"--": 5}, "kappa is undefined"),
        ({"+?": 5}, "no agreement to report"),
        ({"+ ": 5}, "no agreement to report"),
        ({"+ ": 5, " -": 5}, "no agreement to report"),
    ],
)
def test_what_cannot_be_computed_says_why(agreement, patterns, said):
    report = agreement(results(patterns))
    assert report.summary["kappa_min"] is None
    assert said in report.answer


def test_no_id_reaches_the_report(agreement):
    table = results({"++": 3, "+-": 1, "+?": 2, "- ": 1})
    table["participant"] = table["sample"].str.replace("K7M2", "PERSON")
    table["result_reason"] = "Tube " + table["sample"] + "-U of " + table.participant + " leaked"
    text = agreement(table).model_dump_json()
    assert "leaked" in text
    assert "K7M2" not in text
    assert "PERSON" not in text


@pytest.mark.parametrize(
    ("change", "values", "message"),
    [
        ({}, {"where": ["sample=K7M2-001"]}, "totals only"),
        ({"participant": "PERSON"}, {"where": ["Participant!=PERSON"]}, "totals only"),
        ({"result": ["K7M2-001", "maybe", "pos", "neg"]}, {}, '"maybe".*not a call'),
        ({"participant": ["PERSON1", "PERSON2"] * 2}, {}, "several participants"),
        ({"lab": ["A", None] * 2}, {}, "lab, rows 1, 3: This is blank"),
    ],
)
def test_no_id_reaches_a_refusal(agreement, change, values, message):
    with pytest.raises(Refusal, match=message) as refused:
        agreement(results({"++": 2}).assign(**change), **values)
    assert "K7M2" not in str(refused.value)
    assert "PERSON" not in str(refused.value)


@pytest.mark.parametrize(
    "words", [("POS", "Neg"), ("+", "-"), (True, False), (1.0, 0.0), ("Detected", "not detected")]
)
def test_spellings_of_a_call(agreement, words):
    table = results({"++": 3, "+-": 1, "--": 2})
    respelt = table.assign(result=[words[call == "negative"] for call in table.result])
    assert agreement(respelt) == agreement(table)


def test_a_dash_among_words_is_no_call(agreement):
    table = results({"++": 3, "+?": 1, "--": 2})
    assert agreement(table.fillna("-")).summary["no_call"] == 1
