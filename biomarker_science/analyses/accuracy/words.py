"""An accuracy report's answer, notes and methods."""

import numpy as np

from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.report import display
from biomarker_science.report.display import counted
from biomarker_science.report.measures import INTERVAL_NAMES, left_out_note, listed, with_interval


def answer(found: Findings) -> str:
    confidence = found.settings.confidence
    if not found.cases and not found.controls:
        return f"No sample has a result for {found.marker}, so its accuracy cannot be estimated."
    among = f"{counted(found.cases, 'case')} and {counted(found.controls, 'control')}"
    if found.cohort.repeated:
        people = len(np.unique(found.cohort.participant[~found.indeterminate]))
        among = (
            f"{found.cases:,} case and {found.controls:,} control samples "
            f"from {counted(people, 'participant')}"
        )
    if unread := int(found.indeterminate.sum()):
        among += f", with {unread:,} more indeterminate"
    if found.at:
        measures = {
            "sensitivity": found.at.stated.sensitivity,
            "specificity": found.at.stated.specificity,
        }
        said = " and ".join(
            f"no {name} to report"
            if estimate.value is None
            else f"a {name} of {with_interval(estimate, confidence)}"
            for name, estimate in measures.items()
        )
        return f"{found.rule(found.at.threshold)} has {said} in {among}."
    if found.auc.value is None:
        return f"{found.marker} has no AUC, which needs both classes: there are {among}."
    area = with_interval(found.auc, confidence, display.decimal)
    return f"{found.marker} has an AUC of {area} in {among}."


def notes(found: Findings) -> list[str]:
    cohort, settings = found.cohort, found.settings
    said = [*cohort.data.notes]
    if found.curve:
        said.append(_prevalence(found))
    else:
        said.append(f"{found.auc.why} The plot, AUC and predictive values need both classes.")
    if found.auc.value is not None and found.auc.value < 0.5:
        said.append(
            f"The AUC is under 0.5: {settings.direction} values were declared to point to a case, "
            "and in these data they lean the other way. The direction has not been changed."
        )
    if not found.at:
        said.append(
            "No threshold was set, so there is no 2×2 table. One picked from these data would "
            "look better here than on new samples."
        )
    elif found.indeterminate.any():
        worst = {
            "sensitivity": found.at.worst.sensitivity.value,
            "specificity": found.at.worst.specificity.value,
        }
        would = listed(f"{k} {display.percent(v)}" for k, v in worst.items() if v is not None)
        said.append(f"Counting every indeterminate result as wrong gives {would}.")
    if cohort.repeated and cohort.participant_column:
        said.append(
            f"Some participants (column {cohort.data.label(cohort.participant_column)}) have "
            "several samples. Counts are of samples; intervals come from resampling participants."
        )
    return said + left_out_note(cohort.data.excluded)


def _prevalence(found: Findings) -> str:
    if found.settings.prevalence:
        return (
            f"Predictive values are for {found.prevalence_text}, as set; "
            f"the sample's is {display.percent(found.sample_prevalence or 0)}."
        )
    if found.cohort.data.case_control:
        return (
            f"This is a case-control cohort, so {found.prevalence_text} was chosen by design. "
            "The predictive values hold only at that prevalence, not among the people who would "
            "be tested. Set their prevalence to get theirs."
        )
    if found.cohort.data.case_control is None:
        return (
            f"Predictive values hold only at {found.prevalence_text}. If cases and controls were "
            "enrolled separately, set the prevalence among the people who would be tested."
        )
    return f"Predictive values are at {found.prevalence_text}."


def methods(found: Findings) -> str:
    cohort, settings = found.cohort, found.settings
    cases, controls = (listed(cohort.group_names(case=case)) or "none" for case in (True, False))
    said = [
        f"Outcomes counted as cases: {cases}. As controls: {controls}.",
        f"{settings.direction.capitalize()} values of {found.marker} were declared to point to a "
        "case, and a result exactly on a threshold is positive.",
        "Indeterminate results are counted, and left out of all but the worst case.",
        f"Intervals are two-sided, at {display.stated_percent(settings.confidence)}.",
    ]
    if found.at:
        said.append(f"Proportions have {INTERVAL_NAMES[settings.interval]} intervals.")
    if settings.prevalence:
        said.append(f"Predictive values at {found.prevalence_text} follow from Bayes' rule.")
    if settings.prevalence and found.at:
        said.append(
            "Their limits are those of the likelihood ratios, found from the limits of "
            "sensitivity and specificity by the method of variance estimates recovery (MOVER)."
        )
    said.append("The AUC is the area under the empirical SS-ROC curve, a tie counting half.")
    if cohort.repeated:
        said.append(
            f"Participants were resampled {settings.resamples:,} times with all their samples "
            f"(seed {settings.seed}). The AUC's interval is from percentiles of the resamples; "
            "a proportion's uses the effective sample size that their variance implies, "
            "corrected for the number of participants (Korn and Graubard)."
        )
    else:
        said.append("Its interval is DeLong's.")
    if not cohort.participant_column:
        said.append("With no participant column, each row was taken to be a different person.")
    return " ".join(said)
