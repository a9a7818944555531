"""What became of the best peaks, in words and tables."""

import numpy as np
from scipy.stats import binom

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.peak_diagnostics.errors import plot
from biomarker_science.analyses.peak_diagnostics.errors.findings import FEWEST, Findings
from biomarker_science.report import Column, Report, Table
from biomarker_science.report.display import counted, p_value, percent
from biomarker_science.report.measures import counts, left_out_note, listed

OPTIMISTIC = (
    "The training error is optimistic: the same people chose the peaks, their directions and their "
    "thresholds. Expect a higher error on new people, even from a true marker."
)
REFITTED = (
    "With thresholds and directions refitted at each lab the validation error is optimistic too: a "
    "peak that is pure noise comes out under 50%."
)


def _percents(*titles: str) -> list[Column]:
    return [Column(title=title, format="percent") for title in titles]


def _where(found: Findings) -> str:
    labs = len(found.labs)
    if labs == 1:
        return ""
    return " at both labs" if labs == 2 else f" at {found.needed} or more of the {labs} labs"


def _summary(found: Findings) -> dict[str, float]:
    peaks, labs = len(found.names), found.labs
    return {
        "peaks": peaks,
        "candidates": found.candidates,
        "labs": len(labs),
        "training_error": float(np.median(found.error)),
        "validation_error": float(np.nanmedian([lab.fixed for lab in labs])),
        "refitted_error": float(np.nanmedian([lab.refitted for lab in labs])),
        "consistent": found.consistent,
        "consistent_by_chance": float(found.by_chance.mean()),
        "consistent_if_independent": peaks * binom.sf(found.needed - 1, len(labs), 0.5),
        "permutation_p": found.p,
        "in_both_rounds": found.in_both,
    }


def _answer(found: Findings, numbers: dict[str, float]) -> str:
    fixed = found.settings.thresholds == "training"
    error = numbers["validation_error" if fixed else "refitted_error"]
    return (
        f"The training round's {counted(len(found.names), 'best peak')} had a median error of "
        f"{percent(numbers['training_error'])} there and {percent(error)} in validation"
        f"{'' if fixed else ' with refitted thresholds'} (chance is 50%), and "
        f"{found.consistent:,} kept their direction{_where(found)}, against "
        f"{numbers['consistent_by_chance']:.1f} by chance (p = {p_value(found.p)})."
    )


def _by_lab(found: Findings) -> Table:
    return Table(
        title="The validation round at each lab",
        note="Errors are medians over the peaks. A refitted error flatters; where it is far under "
        "the fixed one, a lab's levels may have shifted. A peak is not judged at a lab that lacks "
        f"it for more than half of a group, or has it for fewer than {FEWEST}.",
        columns=[
            Column(title="Lab"),
            *counts("Cases", "Controls", "With no value"),
            *_percents("Error, fixed", "Error, refitted"),
            *counts("Direction kept", "Not kept", "Not judged"),
        ],
        rows=[
            [
                *(lab.name, lab.cases, lab.controls, lab.unmeasured),
                *(np.nanmedian(lab.fixed), np.nanmedian(lab.refitted)),
                *(kept, len(found.names) - kept - unjudged, unjudged),
            ]
            for lab in found.labs
            for kept, unjudged in [(found.kept(lab).sum(), np.isnan(lab.fixed).sum())]
        ],
    )


def _consistency(found: Findings) -> Table:
    labs, peaks = len(found.labs), len(found.names)
    tally = np.bincount(found.keeping, minlength=labs + 1)
    return Table(
        title="Consistency of direction across the labs",
        note="Labs that measure the same people are not independent, and a chance difference among "
        "those people shows at all of them. So the last column understates chance; the answer "
        "above rests on shuffled outcomes instead.",
        columns=[
            *counts("Labs that kept the direction", "Peaks"),
            Column(title="Expected of independent labs", format="decimal"),
        ],
        rows=[[n, tally[n], peaks * binom.pmf(n, labs, 0.5)] for n in range(labs, -1, -1)],
    )


def _by_peak(found: Findings) -> Table:
    keeping = found.keeping
    return Table(
        title="Each peak's errors",
        section="Peak by peak",
        note="A dash: the lab has too few values of the peak.",
        columns=[
            *(Column(title=title) for title in ("Peak", "A case is")),
            Column(title="Threshold", format="number"),
            *_percents("Training", *(lab.name for lab in found.labs)),
            *counts("Labs that kept the direction"),
        ],
        rows=[
            [
                name,
                "above" if found.rules.sign[j] > 0 else "below",
                float(f"{found.rules.threshold[j]:.6g}"),
                found.error[j],
                *(found.shown(lab)[j] for lab in found.labs),
                keeping[j],
            ]
            for j, name in enumerate(found.names)
        ],
    )


def _methods(found: Findings, data: Dataset) -> str:
    settings, (cases, controls) = found.settings, found.trained
    visit = f' (in validation, at "{settings.visit}")' if settings.visit else ""
    step = " Both rounds' features come from the step fitted on the training round, unchanged."
    return (
        f"Cases are {listed(settings.case)}; controls are "
        f"{listed(settings.control) or 'all other known outcomes'}. A participant counts once at a "
        f"lab, at their earliest visit{visit}, with the {data.combine} of their "
        f"replicates.{step * bool(data.traced)} On the training round's {counted(cases, 'case')} "
        f"and {counted(controls, 'control')}, each of {counted(found.candidates, 'feature')} got a "
        "direction, from the two groups' means, and then the threshold of least error. An error is "
        "the mean of the shares of cases and of controls called wrongly. The features with the "
        "least error (of equals, the first) were followed into the validation round, where a "
        "direction is kept if the means differ the same way. Chance is the mean count over "
        f"{settings.permutations:,} shuffles of the validation participants' outcomes, each "
        "applied to all labs and peaks at once; p is one-sided. After “Analytical Validation of "
        "Serum Proteomic Profiling for Diagnosis of Prostate Cancer: Sources of Sample Bias”, "
        "which refitted the thresholds and took labs to be independent."
    )


def write(found: Findings, data: Dataset) -> Report:
    numbers = _summary(found)
    notes = [*data.notes, OPTIMISTIC, *[REFITTED] * (found.settings.thresholds == "refitted")]
    if found.in_both:
        notes.append(
            f"In both rounds, and so left out of the validation round: "
            f"{counted(found.in_both, 'participant')}."
        )
    across = [_consistency(found)] if len(found.labs) > 1 else []
    return Report(
        title="Peaks in training and validation",
        answer=_answer(found, numbers),
        notes=[*notes, *left_out_note(data.excluded), *found.notes],
        summary=numbers,
        figures=[plot.errors(found)],
        tables=[_by_lab(found), *across, _by_peak(found)],
        methods=_methods(found, data),
    )
