"""Two labs of one round, compared as platforms."""

import pytest

from tests.core.drain import drain
from tests.trace_world import TraceWorld

# Bland and Altman (1986): each subject's first peak flow, by the large meter and by the mini one.
FLOWS = {
    "Main": [494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427],
    "Check": [512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451],
}


class Meters(TraceWorld):
    kind, specimen = "general", "urine"

    def draw(self, rng, effect):
        return None

    def files(self, lab, seed):
        rows = [f"{t['code']},{flow}" for t, flow in zip(self.sheet(lab), FLOWS[lab], strict=True)]
        return {"flows.csv": "\n".join(["code,flow", *rows])}


@pytest.mark.django_db
def test_two_labs_give_bland_and_altmans_figures():
    world = Meters(analytes=[{"name": "flow", "unit": "L/min", "threshold": 400}]).enrol(8, 9)
    by, round = world.statistician, world.open_round(open=True).randomize(100).run_labs().round
    same = {"other_round": round, "other_lab": "Main"}
    assert "another lab" in by.refusal("new-platforms", round, body=same)
    started = by.post("new-platforms", round, body={"other_round": round})
    drain()
    report = by.get("analysis", started["id"])["analysis"]["report"]
    [flow] = report["artifacts"]["markers"]
    assert flow["numbers_compared"] == 17
    # The paper gives the large meter less the mini: a mean of -2.1 and an SD of 38.8.
    sign = 1 if "Main and Check" in report["answer"] else -1
    assert sign * flow["mean_difference"] == pytest.approx(-2.1, abs=0.05)
    assert (flow["upper_limit"] - flow["lower_limit"]) / 3.92 == pytest.approx(38.8, abs=0.05)
