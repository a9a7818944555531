"""The agreement of calls, pair by pair and over all labs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, count

import numpy as np
import pandas as pd

from biomarker_science.analyses.agreement.calls import NO_CALL, POSITIVE, settle
from biomarker_science.analyses.agreement.rows import Rows
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.executor import Executor
from biomarker_science.msa.settings import SCORE
from biomarker_science.stats import agreement
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.fleiss import fleiss_kappa
from biomarker_science.stats.tally import tally

HOMOZYGOUS = NO_CALL + 1
ALL_LOCI = "All loci"


@dataclass(frozen=True)
class Pair:
    """Two labs on one marker. `crossed` is the first's calls by the second's, no calls included.

    `homozygous` counts the no calls that are homozygous in both labs, and those that are so in one
    lab and informative in the other.
    """

    marker: str
    labs: tuple[str, str]
    crossed: np.ndarray
    found: agreement.Agreement
    repeated: bool
    homozygous: tuple[int, int]

    @property
    def name(self) -> str:
        return " and ".join(self.labs)

    @property
    def compared(self) -> int:
        return sum(self.found.counts)

    @property
    def no_call(self) -> int:
        return int(self.crossed.sum()) - self.compared

    def summary(self) -> dict[str, float | None]:
        found = self.found
        cells = ("both_positive", "only_first", "only_second", "both_negative")
        return {
            "compared": self.compared,
            "no_call": self.no_call,
            **dict(zip(cells, found.counts, strict=True)),
            **found.observed.named("agreement"),
            "expected": found.expected,
            **found.kappa.named("kappa"),
            "kappa_se": found.kappa_se,
            **found.positive.named("positive_agreement"),
            **found.negative.named("negative_agreement"),
            "fisher_p": found.fisher_p,
            "positive_rate_first": found.positive_rates[0].value,
            "positive_rate_second": found.positive_rates[1].value,
        }


@dataclass(frozen=True)
class Loci:
    """Two labs on a whole panel. `differing[k]` samples differ at k loci informative in both."""

    pooled: Pair
    differing: list[int]


@dataclass(frozen=True)
class Findings:
    """Labs that share no sample make no pair. `pairs` are the headline marker's."""

    settings: AgreementSettings
    rows: Rows
    calls: pd.DataFrame
    pairs: list[Pair]
    other_markers: list[Pair]
    loci: list[Loci]

    @property
    def compared(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.compared]

    @cached_property
    def headline(self) -> pd.DataFrame:
        """The headline marker's calls; `alone` marks a sample that no other lab measured."""
        table = self.calls[self.calls.marker == self.rows.headline]
        return table.assign(alone=~table["sample"].duplicated(keep=False))

    @cached_property
    def fleiss(self) -> dict[str, Estimate]:
        """By marker, over all the labs that called each sample."""
        called = self.calls[self.calls.call != NO_CALL]
        samples = (
            called.assign(positive=called.call == POSITIVE)
            .groupby(["marker", "participant", "sample"], as_index=False)
            .agg(positive=("positive", "sum"), called=("positive", "size"))
        )

        def kappa(own: pd.DataFrame) -> Estimate:
            positive, called, person = own[["positive", "called", "participant"]].to_numpy(int).T
            return fleiss_kappa(positive, called, person, self.settings.confidence)

        return {marker: kappa(samples[samples.marker == marker]) for marker in self.rows.called}

    def summary(self) -> dict[str, float | None]:
        """A single pair's own numbers; the range over the pairs, however many."""
        summary = self.pairs[0].summary() if len(self.pairs) == 1 else {}
        summary |= ranges([pair.summary() for pair in self.pairs], "agreement", "kappa")
        summary |= self.fleiss[self.rows.headline].named("fleiss_kappa")
        if len(self.loci) == 1:
            pooled = self.loci[0].pooled
            summary |= {
                "loci_compared": pooled.compared,
                **pooled.found.observed.named("loci_agreement"),
                "homozygous_in_both": pooled.homozygous[0],
                "homozygous_in_one": pooled.homozygous[1],
            }
        return summary | {"pairs": len(self.pairs)}


def ranges(summaries: list[dict[str, float | None]], *names: str) -> dict[str, float | None]:
    found = {}
    for name in names:
        values = [value for summary in summaries if (value := summary[name]) is not None]
        found[f"{name}_min"] = min(values, default=None)
        found[f"{name}_max"] = max(values, default=None)
    return found


def find(rows: Rows, settings: AgreementSettings, executor: Executor) -> Findings:
    calls = settle(rows.table[rows.table.marker.isin(rows.called)], settings.replicates)
    states = calls.assign(call=calls.call.mask(calls.homozygous, HOMOZYGOUS))
    names = (f"Comparison {number}" for number in count(1))
    pairs: list[Pair] = []
    others: list[Pair] = []
    for marker, table in states.groupby("marker"):
        for labs, shared in _side_by_side(table):
            pair = _pair(str(marker), labs, shared, settings, executor, next(names))
            (pairs if marker == rows.headline else others).append(pair)
    # Only markers that can be homozygous are a panel's loci, and so worth pooling.
    panel = states[~states.marker.isin([rows.headline, SCORE])]
    loci = [
        Loci(_pair(ALL_LOCI, labs, shared, settings, executor, next(names)), _differing(shared))
        for labs, shared in (_side_by_side(panel) if panel.homozygous.any() else ())
    ]
    return Findings(settings, rows, calls, pairs, others, loci)


def _side_by_side(calls: pd.DataFrame) -> Iterator[tuple[tuple[str, str], pd.DataFrame]]:
    wide = calls.pivot(index=["participant", "sample", "marker"], columns="lab", values="call")
    for labs in combinations(sorted(wide.columns), 2):
        if len(shared := wide[list(labs)].dropna().astype(int)):
            yield labs, shared


def _differing(shared: pd.DataFrame) -> list[int]:
    informative = shared[(shared < NO_CALL).all(axis=1)]
    differ = informative.iloc[:, 0] != informative.iloc[:, 1]
    return np.bincount(differ.groupby("sample").sum().to_numpy(int)).tolist()


def _pair(
    marker: str,
    labs: tuple[str, str],
    shared: pd.DataFrame,
    settings: AgreementSettings,
    executor: Executor,
    name: str,
) -> Pair:
    states = shared.to_numpy()
    first, second = np.minimum(states, NO_CALL).T
    called = (first != NO_CALL) & (second != NO_CALL)
    table = tally(
        shared.index.get_level_values("participant").to_numpy()[called],
        agreement.cell_of(first[called] == POSITIVE, second[called] == POSITIVE),
        agreement.CELLS,
        confidence=settings.confidence,
        method=settings.interval,
        resamples=settings.resamples,
        executor=executor,
        name=name,
    )
    crossed = np.bincount(3 * first + second, minlength=9).reshape(3, 3)
    other = states.min(axis=1)[states.max(axis=1) == HOMOZYGOUS]
    homozygous = int((other == HOMOZYGOUS).sum()), int((other < NO_CALL).sum())
    repeated = table.resampled is not None
    return Pair(marker, labs, crossed, agreement.agreement(table), repeated, homozygous)
