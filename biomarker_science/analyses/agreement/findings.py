"""The numbers of an agreement report."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from biomarker_science.analyses.agreement.calls import NO_CALL, POSITIVE, Calls, read
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.executor import Executor
from biomarker_science.stats import agreement
from biomarker_science.stats.tally import tally


@dataclass(frozen=True)
class Pair:
    """Two labs on one marker. `crossed` is the first's calls by the second's, no calls included."""

    marker: str
    labs: tuple[str, str]
    crossed: np.ndarray
    found: agreement.Agreement
    repeated: bool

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
class Findings:
    """Labs that share no sample make no pair. `pairs` are the headline marker's."""

    settings: AgreementSettings
    calls: Calls
    pairs: list[Pair]
    other_markers: list[Pair]

    @property
    def compared(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.compared]

    @cached_property
    def headline(self) -> pd.DataFrame:
        """The headline marker's calls; `alone` marks a sample that no other lab measured."""
        table = self.calls.table[self.calls.table.marker == self.calls.headline]
        return table.assign(alone=~table["sample"].duplicated(keep=False))

    def summary(self) -> dict[str, float | None]:
        """A single pair's own numbers; the range over the pairs, however many."""
        summary = self.pairs[0].summary() if len(self.pairs) == 1 else {}
        for name in ("agreement", "kappa"):
            values = [v for pair in self.pairs if (v := pair.summary()[name]) is not None]
            summary[f"{name}_min"] = min(values, default=None)
            summary[f"{name}_max"] = max(values, default=None)
        return summary | {
            "labs": self.headline.lab.nunique(),
            "pairs": len(self.pairs),
            "samples": self.headline["sample"].nunique(),
            "one_lab_only": int(self.headline.alone.sum()),
            "left_out": sum(self.calls.data.excluded.values()),
        }


def find(data: Dataset, settings: AgreementSettings, executor: Executor) -> Findings:
    calls = read(data, settings)
    pairs: list[Pair] = []
    others: list[Pair] = []
    for marker, table in calls.table.groupby("marker"):
        wide = table.pivot(index=["participant", "sample"], columns="lab", values="call")
        for labs in combinations(sorted(wide.columns), 2):
            if len(shared := wide[list(labs)].dropna().astype(int)):
                name = f"Comparison {len(pairs) + len(others) + 1}"
                pair = _pair(data.label(str(marker)), labs, shared, settings, executor, name)
                (pairs if marker == calls.headline else others).append(pair)
    return Findings(settings, calls, pairs, others)


def _pair(
    marker: str,
    labs: tuple[str, str],
    shared: pd.DataFrame,
    settings: AgreementSettings,
    executor: Executor,
    name: str,
) -> Pair:
    first, second = shared.to_numpy().T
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
    return Pair(marker, labs, crossed, agreement.agreement(table), table.resampled is not None)
