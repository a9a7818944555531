from collections.abc import Iterable, Sequence

from biomarker_science.analyses.bias import prediction, strata
from biomarker_science.analyses.bias.findings import Findings
from biomarker_science.design import comparability
from biomarker_science.design.comparability import ALPHA
from biomarker_science.design.fields import Field
from biomarker_science.report import display
from biomarker_science.report.measures import listed, with_interval
from biomarker_science.stats.estimate import Estimate

METHODS = (
    "Each participant counts once, in one outcome group: numbers, dates and results are averaged "
    "over their rows, and a category is taken from the first. Each field, and whether it is "
    "recorded, is compared between cases and controls by the rank-sum, Fisher's exact or "
    "chi-squared test. Within each outcome group it is tested against the score and each feature "
    "by Spearman's correlation or, for a category, the Kruskal-Wallis test. Where values are "
    "sparse or much tied, a small p-value comes from permutations. Tests against outcome (Holm's "
    "correction), score and features (Bonferroni's) share the error rate equally, which holds the "
    f"chance of any false finding to {ALPHA:.0%}. The fields alone predict outcome by ridge "
    "logistic regression on piecewise-linear functions of their ranks, in "
    f"{prediction.FOLDS}-fold cross-validation by participant; the interval is DeLong's, which "
    "takes the predictions as fixed and so is somewhat narrow."
)


def _names(fields: Iterable[Field]) -> str:
    return listed(dict.fromkeys(field.in_a_sentence for field in fields))


def finding(found: Findings) -> str | None:
    """The gravest finding, in one sentence."""
    if fields := found.confounding:
        places = {place for field in fields for place in found.moved(field)}
        results = [found.results.labels[place] for place in sorted(places)]
        if len(results) > 4:
            results[3:] = [display.counted(len(results) - 3, "more feature")]
        return (
            f"Possible bias: cases and controls differ in {_names(fields)}, which also "
            f"{'goes' if len(fields) == 1 else 'go'} with {listed(results)} among people with the "
            "same outcome."
        )
    if fields := found.inseparable:
        return (
            f"Possible bias: cases and controls hardly overlap in {_names(fields)}, so an effect "
            "of that cannot be told from an effect of the disease."
        )
    moving = _names(field for field in found.flagged if found.moves(field))
    if differing := _names(one.field for one in found.differing):
        if moving:
            return f"Cases and controls differ in {differing}, and results vary with {moving}."
        effect = "was found" if found.effects else "could be tested"
        return (
            f"Cases and controls differ in {differing}; no effect of that on the results {effect}."
        )
    if moving:
        return (
            f"Results vary with {moving} among people with the same outcome; no difference in that "
            "was found between cases and controls."
        )
    return None


def answer(found: Findings) -> str:
    if not found.fields.found:
        return "Bias could not be audited: no field on collection, storage or design is recorded."
    if not found.tests:
        return "Bias could not be audited: no field varies among enough cases and controls."
    tested = [*(one.field for one in found.corrected), *(one.field for one in found.effects)]
    fields = _names(field for field in found.fields.found if field in tested)
    return finding(found) or f"No sign of bias was found{f' in {fields}' if fields else ''}."


def alone(auc: Estimate, confidence: float) -> str:
    if auc.value is None:
        return f"How well the fields alone predict outcome is not known. {auc.why}"
    # Where a field is even overall, what a training part has too much of, its test part lacks.
    below = ", and less is usual when they are well balanced" if auc.value < 0.5 else ""
    return (
        "With no measurement at all, the fields tell cases from controls with a cross-validated "
        f"AUC of {with_interval(auc, confidence, display.decimal)}; 0.5 is chance{below}."
    )


def limits(found: Findings, offers: Sequence[strata.Offer]) -> list[str]:
    """What the audit could not see or do."""
    said, case = [], found.people.case
    if case.all() or not case.any():
        said.append(f"There is no {'control' if case.any() else 'case'} to compare with.")
    elif found.corrected and not found.differing:
        size = comparability.detectable(case.sum(), (~case).sum(), 3 * len(found.corrected))
        said.append(
            f"With these numbers, a standardized difference under about {size:.2g} between cases "
            "and controls could well be missed."
        )
    if (found.confounding or found.inseparable) and not offers:
        said.append(
            f"No stratum was found whose removal leaves {strata.LEAST_KEPT} cases and "
            f"{strata.LEAST_KEPT} controls. It takes samples that were collected alike."
        )
    if changed := len(set(found.people.person[~found.people.used])):
        said.append(
            f"{display.counted(changed, 'participant')} with rows in several outcome groups: only "
            "those of one group are used, a case group if there is one."
        )
    if found.fields.unread:
        said.append(f"Not checked, for a cell that cannot be read: {listed(found.fields.unread)}.")
    checked = " ".join(field.label.lower() for field in found.fields.found)
    usual = {
        "collection": "date",
        "storage time": "",
        "freeze-thaw": "count",
        "site": "",
        "batch": "",
    }
    if absent := [f"{word} {end}".strip() for word, end in usual.items() if word not in checked]:
        said.append(f"Not among the fields, and so not checked: {listed(absent)}.")
    return said
