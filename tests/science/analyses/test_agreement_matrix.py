"""Six labs' calls on 84 sera, rebuilt from what the SELDI-TOF study prints of them."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, milp

from tests.science.analyses.test_agreement import results

SERA = 84


@pytest.fixture
def printed(public_data):
    """The labs, the cells of Table 2, and the two rows of Table 3."""
    [paper] = (public_data / "papers").glob("001_*")
    rows = [line.split("\t") for line in paper.read_text().splitlines()]
    labs = next(row[1:] for row in rows if row[:2] == ["", "EVMS"])
    cells = {
        (row[0], lab): cell
        for row in rows
        if row[0] in labs and "—" in row
        for lab, cell in zip(labs, row[1:], strict=True)
    }
    rates = [dict(zip(labs, r[1:], strict=True)) for r in rows if r[0].startswith("Real boosting")]
    return labs, cells, rates


def calls_with(labs, rates, agreement):
    """Any 84 samples with these counts of positives and these observed agreements."""
    patterns = np.array(list(product([0, 1], repeat=len(labs))))
    sums = [(np.ones(len(patterns)), SERA)]
    sums += [(patterns[:, i], int(rates[lab].split("(")[1][:-1])) for i, lab in enumerate(labs)]
    sums += [
        (patterns[:, i] == patterns[:, j], round(float(agreement(a, b)[:4]) * SERA / 100))
        for (i, a), (j, b) in combinations(enumerate(labs), 2)
    ]
    weights, totals = zip(*sums, strict=True)
    ones = np.ones(len(patterns))
    found = milp(ones, constraints=LinearConstraint(weights, totals, totals), integrality=ones)
    counts = zip(patterns, found.x.round().astype(int), strict=True)
    return results({"".join("-+"[call] for call in calls): n for calls, n in counts}, labs)


@pytest.mark.public_data
def test_every_cell_of_the_six_lab_tables(analyse, table_of, printed):
    labs, cells, (by_intensity, by_rank) = printed
    # The cells below the diagonal fit the positive rates only with these two swapped.
    by_rank["CPDR"], by_rank["UPCI"] = by_rank["UPCI"], by_rank["CPDR"]
    above = calls_with(labs, by_intensity, lambda a, b: cells[a, b]).assign(marker="intensity")
    below = calls_with(labs, by_rank, lambda a, b: cells[b, a]).assign(marker="rank")
    report = analyse("agreement", pd.concat([above, below]))

    def as_printed(title):
        table = table_of(report, title)
        marks = str.maketrans({"‡": "a", "†": "b", "%": None})
        return {
            (row[0], column.title): cell.translate(marks).replace(f"/{SERA}", "")
            for row in table.rows
            for column, cell in zip(table.columns[1:], row[1:], strict=True)
            if cell
        }

    matrix, rates = as_printed("Lab by lab"), as_printed("Called positive")
    pairs = list(combinations(labs, 2))
    assert len(pairs) == 15
    # Labs stand in alphabetical order here, and in the paper's own order there.
    assert {p: matrix[min(p), max(p)] for p in pairs} == {p: cells[p] for p in pairs}
    assert {p: matrix[max(p), min(p)] for p in pairs} == {p: cells[p[::-1]] for p in pairs}
    assert {lab: rates["intensity", lab] for lab in labs} == by_intensity
    assert {lab: rates["rank", lab] for lab in labs} == by_rank
    assert "nearly everything was called one way" in report.notes[0]


def test_the_matrix_with_a_chosen_second_marker(analyse, table_of):
    markers = {"x": {"+++": 5, "---": 5}, "y": {"+--": 5, "-+-": 5}, "z": {"+++": 10}}
    table = pd.concat(results(p, "ABC", marker=name) for name, p in markers.items())
    report = analyse("agreement", table, second_marker="y")
    assert table_of(report, "Lab by lab").rows == [
        ["A", None, "100.0%‡ (50.0%)", "100.0%‡ (50.0%)"],
        ["B", "0.0%‡ (50.0%)", None, "100.0%‡ (50.0%)"],
        ["C", "50.0%§ (50.0%)", "50.0%§ (50.0%)", None],
    ]
    assert report.summary["fleiss_kappa"] == 1


def test_homozygous_loci_are_counted_apart(analyse, table_of):
    def locus(name, patterns):
        table = results(patterns, marker=name)
        return table.assign(result=table.result.fillna("non-informative"))

    table = pd.concat(
        [
            locus("FGA", {"++": 2, "+-": 1, "??": 6, "?-": 1}),
            locus("TH01", {"--": 2, "-+": 2, "??": 6}),
            results({"++": 4, "--": 6}, marker="loh_count"),
        ]
    )
    report = analyse("agreement", table)
    keys = (
        "compared",
        "loci_compared",
        "loci_agreement",
        "homozygous_in_both",
        "homozygous_in_one",
    )
    assert [report.summary[key] for key in keys] == [10, 7, 4 / 7, 12, 1]
    first = table_of(report, "By marker").rows[0]
    assert (first[:7], first[-2:]) == (["FGA", 3, 0, 2, 1, 0, 2 / 3], [6, 1])
    assert table_of(report, "Samples, by").rows == [["A and B", 4, 2, 1, 1, 0]]
