from itertools import compress

import numpy as np

from biomarker_science.analyses import columns
from biomarker_science.analyses.classifier.findings import Findings, Resampled
from biomarker_science.analyses.classifier.people import Gathered, varies
from biomarker_science.learning import engine, splits
from biomarker_science.report import display
from biomarker_science.report.measures import left_out_note, listed

ALPHA = 0.05
# A mean AUC on shuffled outcomes from here up is the sites' doing.
SITE_SIGNAL = 0.55
FEW = 20
BOUNDS = ("<", ">", "≤", "≥", "<=", ">=")


def answer(found: Findings) -> str:
    first = found.first
    auc = first.measures["auc"]
    where = "at sites" if found.design.by_site else "on participants"
    said = (
        f"{first.title} reached a mean AUC of {display.decimal(auc.mean)} {where} it had not seen"
    )
    if auc.low is not None and auc.high is not None:
        ends = f"{display.decimal(auc.low)} to {display.decimal(auc.high)}"
        said += f" (spread over {found.part}s {ends})"
    accuracy, guessing = (
        display.percent(first.measures[name].mean) for name in ("accuracy", "guessing_accuracy")
    )
    said += f", with accuracy {accuracy} against {guessing} for always guessing the larger class"
    return with_chance(said, found)


def with_chance(said: str, found: Resampled) -> str:
    """A sentence about the AUC, ended by the permutation test."""
    if (p := found.first.evaluation.p) is None:
        return f"{said}; it was not tested against chance."
    if _too_coarse(found):
        return f"{said}; there were too few permutations to test it (p = {display.p_value(p)})."
    verdict = "beats" if p <= ALPHA else "is not shown to beat"
    return f"{said}; the AUC {verdict} chance (permutation p = {display.p_value(p)})."


def _too_coarse(found: Resampled) -> bool:
    return 1 / (1 + len(found.first.evaluation.shuffled)) > ALPHA


def _on_chance(found: Resampled) -> list[str]:
    people, evaluation = found.people, found.first.evaluation
    if not splits.can_be_shuffled(people.y, people.site):
        return [
            "No site has both cases and controls, so the model may be recognising sites and not "
            "the disease. No permutation test can tell the two apart."
        ]
    if not (count := len(evaluation.shuffled)):
        return []
    said = []
    null = evaluation.shuffled.mean()
    beyond_luck = count >= 5 and null - 2 * evaluation.shuffled.std(ddof=1) / count**0.5 > 0.5
    if len(people.sites) > 1 and not found.design.by_site and null >= SITE_SIGNAL and beyond_luck:
        said.append(
            f"With outcomes shuffled within site the mean AUC is still {display.decimal(null)}, so "
            "the model can get that far by recognising sites. Judge it against that and not 0.5"
            + ("." if found.design.folds else ", or leave one site out at a time.")
        )
    if _too_coarse(found):
        said.append(f"It takes {round(1 / ALPHA) - 1} permutations for p to reach {ALPHA}.")
    elif evaluation.p == 1 / (1 + count):
        said.append(f"No permutation did as well: p is the least that {count:,} of them can give.")
    return said


def _bounded(gathered: Gathered) -> int:
    data = gathered.cohort.data
    qualifiers = columns.present(data, (f"{name}_qualifier" for name in gathered.features.names))
    cells = data.table[qualifiers].to_numpy(object)
    return sum(int((cells == sign).sum()) for sign in BOUNDS)


def _on_data(found: Resampled) -> list[str]:
    gathered, people = found.gathered, found.people
    said = [*gathered.notes, *gathered.features.notes()]
    if gathered.cohort.repeated:
        how = "averaged" if gathered.cohort.data.combine == "mean" else "reduced by their median"
        said.append(
            f"The {len(gathered.cohort.case):,} samples were {how} to one row for each of "
            f"{len(people.y):,} participants."
        )
    if gathered.cohort.by_sample:
        said.append(
            "No column names the participant, so each row counts as a person. If some rows are "
            "one person's, these numbers are too good: set the participant column."
        )
    if bounded := _bounded(gathered):
        said.append(
            f"Values undetected or under their miRNA's floor, each taken at it: {bounded:,}."
            if gathered.cohort.data.is_normalized
            else f"Values given as a bound, each taken at its limit (<5 as 5): {bounded:,}."
        )
    if blank := int(np.isnan(gathered.features.values).sum()):
        rule = (
            "A blank measurement counts as 0"
            if found.settings.blanks == "zero"
            else "A blank takes the median of the training part"
        )
        unless = ", unless another of the participant's samples has a value"
        said.append(
            f"Blank values: {blank:,} of {gathered.features.values.size:,}. "
            f"{rule}{unless * gathered.cohort.repeated}."
        )
    if constant := list(compress(people.features, ~varies(people.x))):
        said.append(f"The same for everyone or blank, and so of no use: {listed(constant)}.")
    return said


def notes(found: Resampled) -> list[str]:
    data, y, first = found.gathered.cohort.data, found.people.y, found.first
    said = [*data.notes, *_on_chance(found)]
    for measure, call in (("sensitivity", "a case"), ("specificity", "a control")):
        if not first.measures[measure].mean:
            said.append(f"At its own threshold the model never rightly called anyone {call}.")
    if (fewest := int(min(y.sum(), (~y).sum()))) < FEW:
        said.append(
            f"The smaller class has only {fewest} participants. Another sample of that size could "
            "give a quite different answer."
        )
    return [*said, *_on_data(found), *left_out_note(data.excluded)]


def described(found: Resampled) -> str:
    people, cohort = found.people, found.gathered.cohort
    cases, controls = (listed(cohort.group_names(case=side)) for side in (True, False))
    return (
        f"{display.counted(int(people.y.sum()), 'case')} ({cases}) and "
        f"{display.counted(int((~people.y).sum()), 'control')} ({controls}) were described by "
        f"{display.counted(len(people.features), 'feature')}, one row a participant."
    )


def methods(found: Findings) -> str:
    people, design, options = found.people, found.design, found.settings.options()
    said = [
        described(found),
        f"Each of {len(people.sites)} sites in turn was held out."
        if design.by_site
        else f"In each of {display.counted(design.splits, 'random split')} (seed {design.seed}), "
        f"{display.stated_percent(design.test_share)} of each class was held out.",
        *found.gathered.notes,
        "Imputation, scaling, tuning and every step that sets values against outcomes used the "
        "training part alone, and no held-out participant was dropped.",
    ]
    for model in found.models:
        said.append(model.learner.method(options))
        if model.learner.needs_scale:
            scaled = engine.is_scaled(model.learner, options, people.x.shape)
            said.append(f"Its features were {'' if scaled else 'not '}scaled to unit SD.")
    if count := len(found.first.evaluation.shuffled):
        said.append(
            f"Participants' outcomes were shuffled{' within site' * (len(people.sites) > 1)} and "
            f"the whole procedure repeated, {display.counted(count, 'time')}; p is (1 + the "
            "permutations with as high a mean AUC) / (1 + the permutations)."
        )
    return " ".join(said)
