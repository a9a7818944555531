"""The agreement of numbers, pair by pair and over all labs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from biomarker_science.analyses.agreement.calls import UNSETTLED
from biomarker_science.analyses.agreement.findings import ranges
from biomarker_science.analyses.agreement.rows import Rows
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.discordance import are_close
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.stats import concordance, precision
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.passing_bablok import passing_bablok
from biomarker_science.stats.tally import tally


@dataclass(frozen=True)
class Pair:
    """Two labs on one marker. `values` and `sides` have a row for each sample with two results."""

    marker: str
    labs: tuple[str, str]
    values: np.ndarray
    sides: np.ndarray
    people: np.ndarray
    no_result: int
    settings: AgreementSettings
    is_log2: bool = False

    @property
    def amounts(self) -> np.ndarray:
        """What a tolerance in percent applies to."""
        return np.exp2(self.values) if self.is_log2 else self.values

    @property
    def name(self) -> str:
        return " and ".join(self.labs)

    @cached_property
    def exact(self) -> np.ndarray:
        return np.count_nonzero(self.sides, axis=1) == 0

    @cached_property
    def numbers(self) -> np.ndarray:
        return self.values[self.exact]

    @cached_property
    def person(self) -> np.ndarray:
        return self.people[self.exact]

    @cached_property
    def each_difference(self) -> np.ndarray:
        """The first lab's number less the second's. Two zeros differ by 0%."""
        difference = self.numbers[:, 0] - self.numbers[:, 1]
        if self.settings.differences == "absolute":
            return difference
        level = np.abs(self.numbers).mean(axis=1)
        return 100 * difference / np.where(level, level, 1)

    @cached_property
    def differences(self) -> concordance.Differences:
        confidence = self.settings.confidence
        return concordance.bland_altman(self.each_difference, self.person, confidence)

    @cached_property
    def ccc(self) -> Estimate:
        x, y = self.numbers.T
        return concordance.lin(x, y, self.person, self.settings.confidence)

    @cached_property
    def icc(self) -> Estimate:
        return concordance.icc(self.numbers, self.person, self.settings.confidence)

    @cached_property
    def line(self) -> tuple[Estimate, Estimate]:
        x, y = self.numbers.T
        return passing_bablok(x, y, self.person, self.settings.confidence)

    def close(self, executor: Executor) -> Estimate:
        settings = self.settings
        counted = tally(
            self.people,
            are_close(self.amounts, self.sides, settings.tolerance).astype(int),
            2,
            confidence=settings.confidence,
            method=settings.interval,
            resamples=settings.resamples,
            executor=executor,
            name=f"Closeness of {self.name}",
        )
        return counted.proportion([1], [0], "No sample has a result from both labs.")

    def summary(self) -> dict[str, float | None]:
        return {
            "numbers_compared": len(self.numbers),
            "with_a_bound": int((~self.exact).sum()),
            "no_result": self.no_result,
            **self.differences.mean.named("mean_difference"),
            "sd_difference": self.differences.sd,
            **self.differences.lower.named("lower_limit"),
            **self.differences.upper.named("upper_limit"),
            **self.ccc.named("ccc"),
            **self.icc.named("icc"),
            **self.line[0].named("slope"),
            **self.line[1].named("intercept"),
        }


@dataclass(frozen=True)
class Findings:
    """`cells` and `pairs` are the headline marker's; `close` is by each pair's labs."""

    settings: AgreementSettings
    rows: Rows
    cells: pd.DataFrame
    pairs: list[Pair]
    other_markers: list[Pair]
    close: dict[tuple[str, str], Estimate]

    @cached_property
    def numbers(self) -> pd.DataFrame:
        return self.cells[self.cells.value.notna() & (self.cells.side == 0)]

    @cached_property
    def above_zero(self) -> pd.DataFrame:
        return self.numbers[(self.numbers.least > 0) | self.rows.data.is_normalized]

    @cached_property
    def within_lab(self) -> Estimate:
        return precision.within_lab(self.above_zero, self.settings.confidence)

    @cached_property
    def between_labs(self) -> tuple[Estimate, Estimate]:
        return precision.between_labs(self.above_zero, self.settings.confidence)

    @cached_property
    def complete(self) -> pd.DataFrame:
        """Samples × labs, of the samples with a number from every lab that shares any."""
        labs = sorted({lab for pair in self.pairs for lab in pair.labs})
        wide = self.numbers.pivot(index=["participant", "sample"], columns="lab", values="value")
        return wide.reindex(columns=labs).dropna()

    @cached_property
    def icc(self) -> Estimate:
        if not self.pairs:
            return Estimate(why="No sample was measured in two labs.")
        person = self.complete.index.get_level_values("participant").to_numpy()
        return concordance.icc(self.complete.to_numpy(), person, self.settings.confidence)

    def summary(self) -> dict[str, float | None]:
        summaries = [pair.summary() for pair in self.pairs]
        summary = self.icc.named("icc")
        if len(summaries) == 1:
            summary |= summaries[0] | self.close[self.pairs[0].labs].named("close")
        return summary | {
            **ranges(summaries, "ccc"),
            **self.within_lab.named("within_lab_cv"),
            **self.between_labs[0].named("between_lab_cv"),
            **self.between_labs[1].named("lab_component_cv"),
            "bounds": int((self.cells.side != 0).sum()),
            "pairs": len(self.pairs),
        }


def find(rows: Rows, settings: AgreementSettings, executor: Executor) -> Findings:
    measured = rows.table[rows.table.marker.isin(rows.measured)]
    if (is_log2 := rows.data.is_normalized) and settings.differences == "percent":
        message = "Normalized values are logarithms, so take absolute differences: 1 is a doubling."
        raise Refusal(message, field="differences")
    if settings.differences == "percent" and (measured.value < 0).any():
        message = "Some numbers are below zero, so a percent of their mean has no meaning."
        raise Refusal(message, field="differences")
    cells = _settle(measured, is_log2)
    everyone = list(_pairs(cells, settings, is_log2))
    pairs = [pair for pair in everyone if pair.marker == rows.headline]
    others = [pair for pair in everyone if pair.marker != rows.headline]
    close = {pair.labs: pair.close(executor) for pair in pairs}
    return Findings(settings, rows, cells[cells.marker == rows.headline], pairs, others, close)


def closeness(
    rows: Rows, settings: AgreementSettings, executor: Executor
) -> list[tuple[str, int, Estimate]]:
    """For each pair of labs, only its name, the samples that lack a result and the share close."""
    found = find(rows, settings, executor)
    return [(p.name, p.no_result, found.close[p.labs]) for p in found.pairs if len(p.values)]


def _settle(rows: pd.DataFrame, is_log2: bool = False) -> pd.DataFrame:
    """A row per marker, sample and lab, with the mean of its replicates.

    With a bound among them their mean is unknown, so they become the bound that holds for all.
    """
    logs = rows.value * np.log(2) if is_log2 else np.log(rows.value.where(rows.value > 0))
    cells = (
        rows.assign(log=logs, below=rows.side < 0, above=rows.side > 0)
        .sort_values(["reason", "value"])
        .groupby(["marker", "sample", "lab"], as_index=False)
        .agg(
            participant=("participant", "first"),
            runs=("value", "size"),
            n=("value", "count"),
            value=("value", "mean"),
            least=("value", "min"),
            most=("value", "max"),
            below=("below", "any"),
            above=("above", "any"),
            log_mean=("log", "mean"),
            log_variance=("log", "var"),
            reason=("reason", "first"),
        )
    )
    torn = cells.below & cells.above
    return cells.assign(
        value=cells.value.mask(cells.below, cells.most).mask(cells.above, cells.least).mask(torn),
        side=cells.above.astype(int) - cells.below.astype(int),
        log_squares=cells.log_variance * (cells.n - 1),
        reason=cells.reason.astype(object).mask(torn, UNSETTLED),
    )


def _pairs(
    cells: pd.DataFrame, settings: AgreementSettings, is_log2: bool = False
) -> Iterator[Pair]:
    for marker, table in cells.groupby("marker"):
        wide = table.pivot(index=["participant", "sample"], columns="lab", values=["value", "side"])
        everyone = wide.index.get_level_values("participant").to_numpy()
        for labs in combinations(sorted(table.lab.unique()), 2):
            values, sides = (wide[name][list(labs)].to_numpy(float) for name in ("value", "side"))
            if shared := int(np.isfinite(sides).all(axis=1).sum()):
                kept = np.flatnonzero(np.isfinite(values).all(axis=1))
                # By value, so that a point's place in a figure says nothing about whose it is.
                kept = kept[np.lexsort(values[kept].T)]
                found = values[kept], sides[kept], everyone[kept], shared - len(kept)
                yield Pair(str(marker), labs, *found, settings, is_log2)
