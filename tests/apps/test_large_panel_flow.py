import pandas as pd

from apps.validation.study_report.participants import _unplanned


def test_a_large_panel_with_every_score_has_a_flow_though_no_column_of_reasons():
    kinds = ["case", "control", "control"]
    samples = pd.DataFrame(
        {"participant": [*"abc"], "outcome": kinds, "outcome_kind": kinds, "score": [90, 95, 99]}
    )
    assert [step.participants for step in _unplanned(samples, "score").steps] == [3, 3, 3]
