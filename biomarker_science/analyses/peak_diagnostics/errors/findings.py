"""The best peaks of a training round, and what became of each at each validating lab."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, features
from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import scoring
from biomarker_science.analyses.peak_diagnostics import rounds
from biomarker_science.analyses.settings.peak_diagnostics import PeakErrorsSettings
from biomarker_science.analyses.validation.labs import MOST_LABS, ONLY
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.stats import single_marker
from biomarker_science.stats.single_marker import Rules

FEWEST = 5
AT_ONCE = 500


@dataclass(frozen=True)
class Lab:
    """Along the peaks; NaN where a group has too few values."""

    name: str
    cases: int
    controls: int
    unmeasured: int
    fixed: np.ndarray
    refitted: np.ndarray
    direction: np.ndarray


@dataclass(frozen=True)
class Findings:
    """The peaks run from the best. `by_chance` counts the consistent ones in each shuffle."""

    settings: PeakErrorsSettings
    names: list[str]
    candidates: int
    rules: Rules
    error: np.ndarray
    level: np.ndarray
    trained: tuple[int, int]
    labs: list[Lab]
    in_both: int
    by_chance: np.ndarray
    notes: list[str]

    @property
    def needed(self) -> int:
        return needed_of(len(self.labs))

    def kept(self, lab: Lab) -> np.ndarray:
        return lab.direction == self.rules.sign

    @property
    def keeping(self) -> np.ndarray:
        """At how many labs each peak kept its direction."""
        return np.sum([self.kept(lab) for lab in self.labs], axis=0)

    @property
    def consistent(self) -> int:
        return int((self.keeping >= self.needed).sum())

    @property
    def p(self) -> float:
        return float(1 + (self.by_chance >= self.consistent).sum()) / (1 + len(self.by_chance))

    def shown(self, lab: Lab) -> np.ndarray:
        return lab.fixed if self.settings.thresholds == "training" else lab.refitted


def needed_of(labs: int) -> int:
    """All labs but one, as long as that is most of them."""
    return labs - (labs > 2)


def _each_once(found: Cohort, x: np.ndarray, rows: np.ndarray, how: str) -> pd.DataFrame:
    """A row for each participant who has any value, by their number."""
    return pd.DataFrame(x[rows]).groupby(found.participant[rows]).agg(how).dropna(how="all")


def _outcomes(found: Cohort) -> np.ndarray:
    return pd.Series(found.case).groupby(found.participant).first().to_numpy()


def _enough(x: np.ndarray, case: np.ndarray) -> np.ndarray:
    """A peak that few people have would be chosen, and judged, by luck."""
    known = ~np.isnan(x)
    return np.logical_and(
        *(known[group].sum(axis=0) >= max(FEWEST, group.sum() / 2) for group in (case, ~case))
    )


def _split(data: Dataset, settings: PeakErrorsSettings) -> tuple[Cohort, Cohort, int]:
    training = rounds.is_training(data, settings.round_column, settings.training)
    if not (named := columns.participant_column(data, settings.participant)):
        raise Refusal(
            "Nobody may be in both rounds, so the table needs a column of participants' IDs. Add "
            "or name it.",
            field="participant",
        )
    ids = columns.required(data, named, columns.texts(data.table[named])).map(columns.id_key)
    seen = ids.isin(set(ids[training]))
    if seen.all():
        raise Refusal("Everyone in the validation round is in the training round too.")
    return (
        rounds.people(data, training, settings, None),
        rounds.people(data, ~seen, settings, settings.visit),
        ids[seen & ~training].nunique(),
    )


def _candidates(training: Cohort, settings: PeakErrorsSettings) -> features.Features:
    named = settings.features
    if settings.frozen and not (named or training.data.traced):
        model = scoring.model_of(training.data, settings.frozen)
        named = [name for name in model.features if name not in model.covariates]
    return features.select(training, settings, named, [settings.round_column])


def _labs(found: Cohort) -> pd.Series:
    names = pd.Series(ONLY, found.data.table.index)
    if column := columns.first_column(found.data, "lab"):
        names = columns.required(found.data, column, columns.groups(found.data.table[column]))
    if names.nunique() > MOST_LABS:
        raise Refusal(f"There are {names.nunique():,} labs, and the limit is {MOST_LABS}.")
    return names


def _shuffled(shared: dict[str, Any], count: int, rng: np.random.Generator) -> np.ndarray:
    """One shuffle serves every lab and peak, so it keeps how alike those are."""
    case, keeping = shared["case"], np.zeros((count, len(shared["sign"])))
    measured = np.unique(np.concatenate([who for who, _ in shared["labs"]]))
    shuffles = np.tile(case, (count, 1))
    shuffles[:, measured] = rng.permuted(shuffles[:, measured], axis=1)
    for who, x in shared["labs"]:
        keeping += single_marker.directions(x, shuffles[:, who]) == shared["sign"]
    return (keeping >= needed_of(len(shared["labs"]))).sum(axis=1)


def _judged(name: str, rules: Rules, x: np.ndarray, case: np.ndarray, enrolled: int) -> Lab:
    own = single_marker.fit(x, case)
    # With no difference between the means there is no rule to refit, and nothing beats chance.
    refitted = np.where(own.sign == 0, 0.5, single_marker.errors(own, x, case))
    sizes = int(case.sum()), int((~case).sum()), enrolled - len(case)
    return Lab(name, *sizes, single_marker.errors(rules, x, case), refitted, own.sign)


def find(data: Dataset, settings: PeakErrorsSettings, executor: Executor) -> Findings:
    training, validation, in_both = _split(data, settings)
    how, measured = data.combine, _candidates(training, settings)
    once = _each_once(training, measured.values, np.ones(len(training.case), bool), how)
    x, case = once.to_numpy(), _outcomes(training)[once.index]
    too_few = f"values for {FEWEST} cases and {FEWEST} controls"
    if not (enough := _enough(x, case)).any():
        raise Refusal(f"No feature has {too_few} of the training round, and for half of each.")
    rules = single_marker.fit(x, case)
    error = single_marker.errors(rules, x, case)
    if not len(usable := np.flatnonzero(enough & ~np.isnan(error))):
        raise Refusal("No feature differs between the training round's cases and controls.")
    best = usable[np.argsort(error[usable], kind="stable")[: settings.best_peaks]]
    rules = rules.only(best)

    notes = [*measured.notes(), *rounds.left_out(training, "training")]
    if gone := training.participants - len(case):
        notes.append(f"Training participants with no value, and so left out: {gone:,}.")
    notes += rounds.left_out(validation, rounds.VALIDATION)
    values = features.matrix(validation.data, [measured.names[j] for j in best])
    at, outcomes = _labs(validation), _outcomes(validation)
    labs, tables = [], []
    for name in sorted(at.unique()):
        rows = (at == name).to_numpy()
        once = _each_once(validation, values, rows, how)
        who = once.index.to_numpy()
        judged = np.where(_enough(once.to_numpy(), outcomes[who]), once.to_numpy(), np.nan)
        if np.isnan(judged).all():
            notes.append(f"{name} is left out: it lacks {too_few}.")
            continue
        enrolled = len(set(validation.participant[rows]))
        labs.append(_judged(name, rules, judged, outcomes[who], enrolled))
        tables.append((who, judged))
    if not labs:
        raise Refusal(f"No lab has {too_few} of the validation round who are new.")

    shared = {"case": outcomes, "sign": rules.sign, "labs": tables}
    counts = np.diff([*range(0, settings.permutations, AT_ONCE), settings.permutations]).tolist()
    return Findings(
        settings,
        names=[measured.labels[j] for j in best],
        candidates=len(usable),
        rules=rules,
        error=error[best],
        level=np.nanmean(x[:, best], axis=0),
        trained=(int(case.sum()), int((~case).sum())),
        labs=labs,
        in_both=in_both,
        by_chance=np.concatenate(executor.map("Shuffling outcomes", _shuffled, shared, counts)),
        notes=notes,
    )
