from collections import Counter

import numpy as np
import pandas as pd
import pytest

from biomarker_science.design.fields import Field
from biomarker_science.design.selection import Rules, select
from biomarker_science.refusal import Refusal

FIELDS = [
    Field("age", "Age", "number"),
    Field("race", "Race", "category"),
    Field("after_biopsy", "After biopsy", "category"),
    Field("volume", "Volume", "number"),
    Field("collected", "Collection date", "date"),
]
USUAL = {"age": 60.0, "race": "white", "after_biopsy": "no", "volume": 1.0, "collected": "1997"}


def bank(*kinds):
    """Each kind is a count, an outcome and what is unusual about those people."""
    rows = pd.DataFrame(
        [{**USUAL, "outcome": outcome, **more} for n, outcome, more in kinds for _ in range(n)]
    )
    names = pd.Series([f"P{number:04d}" for number in rows.index])
    return rows.assign(
        participant=rows.get("participant", names).fillna(names),
        collected=pd.to_datetime(rows["collected"], format="ISO8601"),
    )


def draw(rows, **rules):
    return select(rows, FIELDS, Rules(["cancer"], ["normal"], **rules))


def prostate_bank():
    """The stated counts of the SELDI validation study's bank. Ages and races are made up."""
    other, old, scant = {"race": "other", "age": 85.0}, {"age": 81.0}, {"volume": 0.1}
    usual = {"age": np.nan}
    rows = bank(
        *[(181, "PCa", usual), (2, "PCa", other), (4, "PCa", old | scant), (4, "PCa", scant)],
        (3, "PCa", {"after_biopsy": "yes"}),
        *[(143, "BPH", usual), (42, "BPH", other), (28, "BPH", old), (3, "BPH", scant)],
        *[(1214, "normal", usual), (48, "normal", other), (64, "normal", old)],
    )
    rng, blank = np.random.default_rng(1), rows["age"].isna()
    means = rows["outcome"][blank].map({"PCa": 61, "BPH": 66, "normal": 62})
    rows.loc[blank, "age"] = rng.normal(means, 7).round().clip(45, 80)
    rows.loc[blank, "race"] = rng.choice(["white", "African-American"], len(means), p=[0.8, 0.2])
    return rows, blank


def test_the_prostate_study_comes_out_as_published():
    rows, is_eligible = prostate_bank()
    where = ["race=white|african-american", "age<=80", "after_biopsy!=yes", "volume>=0.5"]
    drawn = select(rows, FIELDS, Rules(["PCa", "BPH"], ["normal"], where, ["age by 5", "race"]))
    assert [row[1:] for row in drawn.report.tables[0].rows[:-1]] == [
        [194, 216, 1326],
        [2, 42, 48],
        [4, 28, 64],
        [3, 0, 0],
        [4, 3, 0],
        [181, 143, 1214],
    ]

    def frequencies(people, group):
        return Counter((p.age // 5, p.race) for p in people.itertuples() if p.outcome == group)

    eligible = rows[is_eligible]
    larger = frequencies(eligible, "PCa") | frequencies(eligible, "BPH")
    assert frequencies(drawn.rows, "normal") == larger & frequencies(eligible, "normal")
    assert is_eligible[drawn.rows.index].all()
    assert drawn.report.answer.startswith("The set has 324 cases (181 PCa and 143 BPH) and ")


def test_a_shortfall_is_stated_and_not_filled_from_another_stratum():
    rows = bank(
        *[(3, "cancer", {"age": 64.9}), (2, "cancer", {"age": 65}), (1, "cancer", {"age": None})],
        *[(50, "normal", {}), (1, "normal", {"age": 69}), (9, "normal", {"age": 70})],
    )
    drawn = draw(rows, match=["age by 5"], ratio=2)
    assert drawn.report.tables[1].rows == [
        ["60 to under 65", 3, 6, 50, 6, 0],
        ["65 to under 70", 2, 4, 1, 1, 3],
        ["not recorded", 1, 2, 0, 0, 2],
        ["All", 6, 12, 51, 7, 5],
    ]
    assert drawn.report.answer == "The set has 6 cases and 7 controls, 5 fewer than the 12 wanted."
    assert sorted(drawn.rows.query("outcome == 'normal'")["age"]) == [60] * 6 + [69]


@pytest.mark.parametrize(
    ("rule", "bands"),
    [
        ("collected by 1 year", ["1995", "1996"]),
        ("collected by 5 years", ["1995 to 1999"]),
        ("collected by 6 months", ["1995-07 to 1995-12", "1996-01 to 1996-06"]),
        ("volume by 0.1", ["0.2 to under 0.3", "0.3 to under 0.4"]),
        ("volume", ["0.29", "0.3"]),
        ("race", ["White"]),
    ],
)
def test_bands(rule, bands):
    before = {"collected": "1995-12-31T23:59", "volume": 0.29, "race": "White"}
    after = {"collected": "1996-01-01", "volume": 0.3, "race": "white "}
    rows = bank((1, "cancer", before), (1, "cancer", after), (3, "normal", before))
    assert [row[0] for row in draw(rows, match=[rule]).report.tables[1].rows[:-1]] == bands


def test_a_seed_fixes_the_set_and_everyone_has_the_same_chance():
    rows = bank((4, "cancer", {}), (4, "normal", {}))
    sets = [set(draw(rows, cases=2, seed=seed).rows["participant"]) for seed in range(100)]
    assert {len(chosen) for chosen in sets} == {4}
    times = Counter(person for chosen in sets for person in chosen)
    assert len(times) == 8
    assert 35 <= min(times.values()) <= max(times.values()) <= 65
    assert set(draw(rows[::-1], cases=2, seed=7).rows["participant"]) == sets[7]
    assert draw(rows, cases=9).report.notes == ["cancer has only 4 eligible, of the 9 asked for."]


def test_a_participant_gives_their_first_row_that_passes_and_a_case_is_never_a_control():
    rows = bank(
        (1, "normal", {"participant": "A"}),
        (1, "cancer", {"participant": "A", "volume": 0.1}),
        (2, "cancer", {"participant": "A"}),
        (1, "normal", {"participant": "B"}),
        (2, "cancer", {"participant": "B", "volume": None}),
        (3, "normal", {"participant": "C"}),
    )
    drawn = draw(rows, where=["volume>=1"], ratio=5)
    assert list(drawn.rows.index) == [2, 7]
    assert drawn.report.tables[0].rows == [
        ["In the bank", 2, 1],
        ["Excluded: volume not recorded", 1, 0],
        ["Excluded: fails volume>=1", 0, 0],
        ["Eligible", 1, 1],
        ["Selected", 1, 1],
    ]


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"where": ["race=whyte"]}, 'where: "race=whyte": No row has race "whyte"'),
        ({"where": ["weight>3"]}, 'There is no field "weight". Use: age, race'),
        ({"where": ["collected>=1996"]}, "compared with a date, such as 1996-01-31"),
        ({"where": ["race>3"]}, "neither a number nor a date"),
        ({"where": ["age<70"]}, "in cancer. In the bank (2); Excluded: fails age<70 (2)."),
        ({"match": ["age by 0"]}, "wider than 0"),
        ({"match": ["age by 6 months"]}, "in its own unit"),
        ({"match": ["age in fives"]}, "as in race or age by 5"),
        ({"match": ["collected"]}, "A date needs a band"),
        ({"match": ["race by 2"]}, "Only numbers and dates"),
        ({"match": ["age", "age by 5"]}, "named twice"),
        ({"match": ["age by 5"]}, "No eligible control shares a stratum"),
    ],
)
def test_slips_are_refused(rules, words):
    with pytest.raises(Refusal) as refused:
        draw(bank((2, "cancer", {"age": 75}), (2, "normal", {})), **rules)
    assert words in str(refused.value)
