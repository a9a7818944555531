import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from biomarker_portal.cli import main
from biomarker_science.qpcr.stability import genorm, normfinder
from biomarker_science.refusal import Refusal

STEADY = [f"miR-{n}" for n in range(8)]
TISSUES, COLON = "qpcr/genorm_vandesompele2002.csv", "qpcr/normfinder_colon_andersen2004.csv"


@pytest.fixture
def table():
    """Cq values with each sample's own loading. Eight are steady, and ten differ in cases."""
    rng = np.random.default_rng(0)
    cq = 25 + rng.normal(size=(40, 1)) + rng.normal(size=(40, 60)) * np.repeat([0.1, 0.7], [8, 52])
    cq[:20, 50:] += np.tile([1.5, -1.5], 5)
    return pd.DataFrame(cq).add_prefix("miR-").assign(outcome=np.repeat(["cancer", "healthy"], 20))


def test_genorm_is_the_slow_and_obvious_one():
    x = np.random.default_rng(1).normal(size=(12, 7))
    left, dropped, means = list(range(7)), [], []
    while len(left) > 2:
        m = [np.mean([np.std(x[:, a] - x[:, b], ddof=1) for b in left if b != a]) for a in left]
        means.append(np.mean(m))
        dropped.append(left.pop(np.argmax(m)))
    found = genorm(x)
    assert found.order.tolist() == left + dropped[::-1]
    assert found.mean_m[1:] == pytest.approx(means[::-1])


def test_normfinder_without_groups_recovers_each_genes_own_sd():
    rng, own = np.random.default_rng(0), [0.2, 0.4, 0.6, 1.0]
    x = rng.normal(size=(20_000, 4)) * own + rng.normal(0, 3, size=(20_000, 1))
    assert normfinder(x) == pytest.approx(own, abs=0.02)


def test_steady_mirnas_are_chosen_and_their_kappa_is_that_of_the_two_sets_of_tests(analyse, table):
    report = analyse("references", table, case=["cancer"])
    chosen, cq = report.artifacts["references"], table.drop(columns="outcome")
    assert len(chosen) >= 2
    assert set(chosen) <= set(STEADY)

    def calls(names):
        x = cq.sub(cq[names].mean(axis=1), axis=0)
        return stats.mannwhitneyu(x[:20], x[20:], method="exact").pvalue < 0.05

    assert report.summary["kappa"] == pytest.approx(cohen_kappa_score(calls([*cq]), calls(chosen)))
    assert "could not be checked" in report.notes[-1]
    assert len(report.figures) == 4


def test_spike_ins_affected_and_once_missed_mirnas_are_no_candidates(analyse, table):
    table = (
        table.rename(columns={"miR-0": "cel-miR-39"})
        .astype({"miR-4": object})
        .assign(age=np.arange(40) / 4 + 20)
    )
    table.loc[0, ["miR-3", "miR-4", "miR-5", "miR-6_qualifier"]] = [35, "Undetermined", np.nan, ">"]
    report = analyse("references", table, spike_ins=["miR-1"], haemolysis_affected=["hsa-mir-2"])
    assert set(report.artifacts["genorm_m"]) == {f"miR-{n}" for n in range(7, 60)}
    assert report.summary["targets"] == 58


def test_repeated_samples_add_no_evidence(analyse, table):
    table["participant"] = table.index.astype(str)
    twice = analyse("references", pd.concat([table, table], ignore_index=True))
    assert twice.tables == analyse("references", table).tables


@pytest.mark.parametrize("outcome", [["a", "b"], [None, None]])
def test_with_no_finding_the_set_is_the_smallest_that_follows_the_global_mean(
    analyse, table, outcome
):
    same = pd.concat([table.assign(outcome=name) for name in outcome], ignore_index=True)
    report = analyse("references", same)
    cq = same.drop(columns="outcome")
    distance = (cq[report.artifacts["references"]].mean(axis=1) - cq.mean(axis=1)).std()
    assert report.summary["sd_from_global_mean"] == pytest.approx(distance)
    assert distance < 0.15
    assert (report.summary["kappa"], report.summary["references"]) == (None, 2)
    assert "kappa cannot decide" in " ".join(report.notes)


def test_where_all_differ_no_set_is_chosen_but_the_ranking_stands(analyse, table):
    report = analyse("references", table.iloc[:, 50:])
    assert report.answer.startswith("No set")
    assert len(report.artifacts["genorm_ranking"]) == 10


def test_of_two_that_move_together_only_one_is_taken(analyse, table):
    twins = table.assign(**{f"{name}b": table[name] + 1 for name in STEADY})
    chosen = analyse("references", twins, steadiest=1).artifacts["references"]
    assert len({name.rstrip("b") for name in chosen}) == len(chosen) >= 2


def test_bad_tables_are_refused_with_the_way_out(analyse, table):
    cq = table.drop(columns="outcome")
    for bad, said in [(2 ** (25 - cq), "quantity"), (cq * 99, "quantity"), (cq + 10, "row filter")]:
        with pytest.raises(Refusal, match=said):
            analyse("references", bad)


def through_the_command(path, *settings):
    options = [word for one in ("values=quantity", *settings) for word in ("--set", one)]
    run = CliRunner().invoke(main, ["analyze", "references", str(path), "--json", *options])
    assert run.exit_code == 0, run.stderr
    return json.loads(run.stdout)


@pytest.fixture
def facts(public_data):
    rows = pd.read_csv(public_data / "data/FACTS.tsv", sep="\t", quoting=3, dtype=str)
    return rows.set_index(["file", "fact"])["value"].to_dict()


def assert_ranking(found, written):
    expected = written.replace("+", ", ").split(", ")
    assert (set(found[:2]), found[2:]) == (set(expected[:2]), expected[2:])


@pytest.mark.public_data
@pytest.mark.parametrize("tissue", ["BM", "FIB", "LEU", "NB", "POOL"])
def test_genorm_on_vandesompeles_tissues(public_data, facts, tissue):
    report = through_the_command(public_data / "data" / TISSUES, f"where=tissue={tissue}")
    found = report["artifacts"] | report["summary"]
    assert_ranking(found["genorm_ranking"], facts[TISSUES, f"genorm_ranking_{tissue}"])
    for ours, fact in [("m", "M_all10"), ("v", "V"), ("m_last_pair", "M_last_pair")]:
        expected = json.loads(facts[TISSUES, f"genorm_{fact}_{tissue}"])
        assert found[f"genorm_{ours}"] == pytest.approx(expected, abs=1e-7)


@pytest.mark.public_data
def test_normfinder_on_andersens_colon_samples(public_data, facts):
    found = through_the_command(public_data / "data" / COLON, "outcome=group")["artifacts"]
    expected = json.loads(facts[COLON, "normfinder_rho_log2"])
    assert found["normfinder"] == pytest.approx(expected, abs=1e-7)
    assert_ranking(found["genorm_ranking"], facts[COLON, "genorm_ranking"])
