from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from biomarker_science.analyses.dataset import TRACE, Dataset, Traced
from biomarker_science.analyses.peak_diagnostics.maps.findings import highest
from biomarker_science.analyses.peak_diagnostics.rounds import stacked
from biomarker_science.refusal import Refusal
from biomarker_science.traces import Trace

MZ = np.arange(3800, 8200, 1.0)
FADING, STEADY = 7776, 4000


def stored(seed=0, people=40, oldest=1988):
    """Simulated, in triplicate. One peak fades in storage, and the cases go back further."""
    rng, rows, traces = np.random.default_rng(seed), [], []
    for number in range(people):
        case = number % 2
        year = rng.uniform(oldest if case else 1998, 2001)
        fading = 2 + 0.5 * (year - 1988) * case + rng.uniform(0, 1) + 6 * (not case)
        day = pd.Timestamp("1970-01-01") + pd.Timedelta(days=round((year - 1970) * 365))
        heights = {FADING: fading, STEADY: rng.uniform(4, 6)}
        for replicate, gain in enumerate([1, 0.9, 5]):
            y = sum(h * np.exp(-(((MZ - mass) / 12) ** 2)) for mass, h in heights.items())
            rows.append(
                {"participant": f"P{seed}-{number}", "outcome": ("normal", "cancer")[case]}
                | {"replicate": replicate, "collected_at": f"{day:%Y-%m-%d}", "truth": fading}
                | {TRACE: float(len(traces))}
            )
            traces.append(Trace(MZ, gain * y))
    return Dataset(pd.DataFrame(rows), traced=Traced("seldi", {}, traces))


@pytest.fixture
def draw(analyse):
    return lambda data, **more: analyse(
        "heat_maps", data, **{"case": ["cancer"], "around": [FADING, STEADY], **more}
    )


def test_a_row_is_a_participants_median_in_order_of_collection_within_the_group(draw, table_of):
    data = stored()
    report = draw(data)
    once = data.table.drop_duplicates("participant").sort_values("collected_at", kind="stable")
    bands, trends = report.figures[0].plotly["data"], table_of(report, "Peak height").rows
    for band, trend, group in zip(bands, trends, ["cancer", "normal"], strict=False):
        own = once[once["outcome"] == group]
        assert np.max(band["z"], axis=1) == pytest.approx(own["truth"], abs=0.051)
        assert band["x"][np.argmax(band["z"][0])] == pytest.approx(FADING)
        assert trend[1:3] == [group, 20]
        assert trend[5] == pytest.approx(spearmanr(own["collected_at"].rank(), own["truth"])[0])
    assert report.summary["peaks_with_trend"] == 1
    assert "m/z 7776.0 is lower in older cancer samples" in report.answer
    assert "P0-" not in report.model_dump_json()


def test_a_peak_that_does_not_fade_raises_no_alarm(draw):
    assert "No peak shown changes" in draw(stored(), around=[STEADY]).answer


def test_each_round_has_its_own_spectra_on_one_colour_scale(draw):
    training, later = stored(), stored(seed=1, people=24, oldest=2000)
    first, second = draw(stacked(training, later), around=[FADING]).figures
    assert second.title == "Peak 1: m/z 7776.0 in the validation round"
    assert first.plotly["layout"]["coloraxis"] == second.plotly["layout"]["coloraxis"]
    alone = draw(later, around=[FADING]).figures[0]
    drawn = [np.array(figure.plotly["data"][0]["z"]) for figure in (second, alone)]
    assert drawn[0] == pytest.approx(drawn[1], abs=0.06)


def test_without_dates_the_maps_are_drawn_and_no_trend_is_claimed(draw):
    data = stored()
    report = draw(replace(data, table=data.table.drop(columns="collected_at")))
    assert "no trend with the date is tested" in report.answer
    assert (report.summary["peaks_with_trend"], len(report.figures)) == (None, 2)


def test_a_cell_has_its_highest_point_and_a_peak_list_is_not_joined_up():
    x, y, bounds = np.array([1.2, 1.7, 3.5]), np.array([9.0, 2, 4]), np.arange(6.0)
    joined, gap = 2 + 2 * 0.8 / 1.8, np.nan
    assert highest(Trace(x, y), bounds) == pytest.approx([gap, 9, joined, 4, gap], nan_ok=True)
    listed = Trace(x[::-1], y[::-1], peaks_only=True)
    assert highest(listed, bounds) == pytest.approx([gap, 9, gap, 4, gap], nan_ok=True)


def test_what_cannot_be_drawn_is_refused(draw):
    data = stored(people=4)
    with pytest.raises(Refusal, match="any signal at m/z 20000"):
        draw(data, around=[20000])
    with pytest.raises(Refusal, match="Name the masses"):
        draw(data, around=[])
    with pytest.raises(Refusal, match="need the spectra"):
        draw(Dataset(data.table))
