"""An accuracy report's answer, notes and methods."""

import numpy as np

from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.analyses.accuracy.readings import Reading
from biomarker_science.report import display
from biomarker_science.report.display import counted
from biomarker_science.report.measures import INTERVAL_NAMES, left_out_note, listed, with_interval


def answer(found: Findings) -> str:
    confidence = found.settings.confidence
    if not found.cases and not found.controls:
        return f"No sample has a result for {found.marker}, so its accuracy cannot be estimated."
    called = ~(found.at or found).indeterminate
    cases, controls = (
        int((called & rows).sum()) for rows in (found.cohort.case, ~found.cohort.case)
    )
    among = f"{counted(cases, 'case')} and {counted(controls, 'control')}"
    if found.cohort.repeated:
        people = len(np.unique(found.cohort.participant[called]))
        among = (
            f"{cases:,} case and {controls:,} control samples from {counted(people, 'participant')}"
        )
    if unread := int((~called).sum()):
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
            "No threshold was set, so there is no 2×2 table. One picked from these data looks "
            "better here than it will on new samples"
            + ("; the section on thresholds says by how much." if found.chosen else ".")
        )
    elif found.at.indeterminate.any():
        worst = {
            "sensitivity": found.at.worst.sensitivity.value,
            "specificity": found.at.worst.specificity.value,
        }
        would = listed(f"{k} {display.percent(v)}" for k, v in worst.items() if v is not None)
        said.append(f"Counting every indeterminate result as wrong gives {would}.")
    said += _bounds(found)
    if not found.curve and (settings.compare or settings.test):
        said.append("The comparisons need both classes too, and were not made.")
    if cohort.repeated and cohort.participant_column:
        said.append(
            f"Some participants (column {cohort.data.label(cohort.participant_column)}) have "
            "several samples. Counts are of samples; intervals come from resampling participants."
        )
    return said + left_out_note(cohort.data.excluded)


def tie_note(reading: Reading) -> list[str]:
    if not reading.bounds:
        return []
    limits = reading.limits
    ends = (limits.low, limits.under), (limits.high, limits.over)
    first, *second = (limits.text(tied) for limit, tied in ends if np.isfinite(limit))
    said = (
        f"{reading.name} has {counted(reading.bounds, 'result')} known only as a bound. In curves "
        f"and AUCs all results {first} tie" + "".join(f", as do those {end}" for end in second)
    )
    if reading.tied:
        said += f", which takes in {counted(reading.tied, 'measured value')}"
    return [f"{said}."]


def _bounds(found: Findings) -> list[str]:
    said = tie_note(found.reading)
    if found.at and (n := int((found.at.indeterminate & ~found.indeterminate).sum())):
        said.append(
            f"{counted(n, 'bound')} could lie on either side of the threshold, and so "
            f"{'is' if n == 1 else 'are'} indeterminate in the 2×2 table. Bounds are not missing "
            "at random, so go by the worst case, or set a threshold inside the measuring range."
        )
    return said


def _prevalence(found: Findings) -> str:
    if found.settings.prevalence:
        return (
            f"Predictive values are for {found.prevalence_text}, as set; "
            f"the sample's is {display.percent(found.sample_prevalence or 0)}."
        )
    if found.cohort.data.case_control:
        return (
            f"This is a case-control cohort, so {found.prevalence_text} was chosen by design. "
            "Predictive values need the prevalence among the people who would be tested: set it, "
            "or try it on the slider. Until then, plots show them at the sample's."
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
    said.append(f"Proportions have {INTERVAL_NAMES[settings.interval]} intervals.")
    if settings.prevalence:
        said.append(f"Predictive values at {found.prevalence_text} follow from Bayes' rule.")
    said.append(
        "The limits of likelihood ratios, and so of predictive values at a set prevalence, come "
        "from those of sensitivity and specificity by the method of variance estimates recovery."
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
    said += _further_methods(found)
    if cohort.by_sample:
        said.append("With no participant column, each row was taken to be a different person.")
    return " ".join(said)


def _further_methods(found: Findings) -> list[str]:
    settings, repeated = found.settings, found.cohort.repeated
    said = {
        f"The band and the partial AUC's interval are percentiles of {settings.resamples:,} "
        f"resamples of participants, cases and controls drawn apart (seed {settings.seed}).": (
            found.operating and found.operating.resampled
        ),
        "A chosen threshold lies midway between two results. Each resample chose its own, which "
        "was then tried on the original data; the mean loss is the optimism, and was taken off "
        "the estimate and its limits.": found.chosen,
        "AUCs were compared in pairs by "
        + ("a z test on the resampled differences" if repeated else "DeLong's test")
        + ", with Holm's correction.": found.markers,
        "A qualitative test's equivalent threshold is that of the nearest point of the SS-ROC "
        "curve, with percentile limits from resampling both together.": found.tests,
        "Calls were compared by McNemar's exact test, with Bonett and Price's interval"
        + (", both at the effective sample size." if repeated else "."): found.tests and found.at,
    }
    return [sentence for sentence, applies in said.items() if applies]
