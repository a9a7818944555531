"""An update in words, figures and tables."""

from collections import Counter
from collections.abc import Sequence

from biomarker_science.analyses import loading
from biomarker_science.analyses.settings.update import UPDATES
from biomarker_science.analyses.update import tables
from biomarker_science.analyses.update.findings import Findings, Part
from biomarker_science.report import Report, calibration, display
from biomarker_science.report.measures import left_out_note, listed, with_interval
from biomarker_science.stats.logistic import AMPLE_EVENTS

UPDATED = "The updated model"
ADVICE = {
    "keep": "finds no need to change it",
    "intercept": "calls for a new intercept",
    "recalibrate": "calls for a new intercept and slope",
    "refit": "calls for a refit of its coefficients",
}
IS_APPARENT = (
    "The updated model's figures are apparent: it was fitted to these same people, so they "
    "flatter it. Only new participants can validate it."
)
CLOSED_TEST = (
    "The closed testing procedure (Vergouwe and others, 2016) compares the model as frozen, with "
    "a new intercept, and with a new intercept and slope, in that order, with the fullest update "
    "on offer, by likelihood ratios. Updates are fitted by maximum likelihood, with no penalty, "
    "and a refit keeps the model's predictors."
)


def who(found: Findings) -> str:
    cases, controls = int(found.case.sum()), int((~found.case).sum())
    return f"{display.counted(cases, 'case')} and {display.counted(controls, 'control')}"


def _answer(found: Findings) -> str:
    auc, name = found.frozen.auc, found.model.name
    if auc.value is None:
        return f"{name} can be neither judged nor updated here. {auc.why}"
    advice, fits = ADVICE[found.closed.chosen], found.closed.fits
    if found.closed.chosen == "recalibrate" and fits["recalibrate"].coefficients[1] <= 0:
        advice = "rejects it: its risks do not rise with the chance of being a case"
    return (
        f"On {who(found)} that it had never seen, {name} has an AUC of "
        f"{with_interval(auc, found.settings.confidence, display.decimal)}, and the closed test "
        f"{advice}."
    )


def cautions(found: Findings) -> list[str]:
    """For whoever would use the updated model."""
    if not found.updated:
        return [found.why_not]
    notes = [IS_APPARENT]
    if found.method != found.closed.chosen:
        notes.append(f"“{UPDATES[found.method]}” was asked for, against the closed test's choice.")
    share = found.case.mean()
    notes.append(
        f"Updated risks hold where {display.percent(share)} are cases, as here. If people were "
        "enrolled by outcome, they are not the risks of a population."
    )
    predictors = len(found.closed.fits[found.method].coefficients) - 1
    events = int(min(found.case.sum(), (~found.case).sum()))
    if events < AMPLE_EVENTS * max(predictors, 1):
        notes.append(
            f"The update rests on only {events:,} of the rarer class, under {AMPLE_EVENTS} for "
            "each coefficient, and may well overfit."
        )
    return notes


def _left_out(found: Findings) -> list[str]:
    out: Counter[str] = Counter()
    for step in found.people.flow[:3]:
        out.update(step["left_out"])
    reasons = "; ".join(f"{why} ({n:,})" for why, n in out.items())
    return [f"Participants left out: {reasons}."] if out else []


def _summary(found: Findings) -> dict[str, float | None]:
    closed, calibrated = found.closed, found.frozen.calibration
    summary = found.frozen.auc.named("auc") | calibrated.summary()
    summary |= {"recalibration_intercept": calibrated.slope_intercept.value}
    summary |= {"cases": int(found.case.sum()), "controls": int((~found.case).sum())}
    for name, test in closed.tests.items():
        summary |= {f"{name}_chi2": test.chi2, f"{name}_df": test.df, f"{name}_p": test.p}
    if updated := found.updated:
        summary["updated_auc_apparent"] = updated.judged.auc.value
        summary["updated_brier_apparent"] = updated.judged.calibration.brier.value
        summary["updated_threshold"] = updated.model.threshold
    return summary


def artifacts(found: Findings) -> dict[str, object]:
    return {
        "chosen": found.closed.chosen,
        "update": found.method if found.updated else None,
        "why_no_update": found.why_not,
        "fitted": found.closed.fits[found.method].coefficients.tolist(),
    }


def _methods(found: Findings) -> str:
    settings = found.settings
    visit = f'the visit "{settings.visit}"' if settings.visit else "their earliest visit"
    return (
        f"A participant counts once, at {visit}, with their replicates combined. Cases are "
        f"{listed(settings.case)}; controls are {listed(settings.control) or 'all the others'}. "
        "As far as IDs can tell, the model was trained on none of them. The AUC has DeLong's "
        f"interval. {calibration.METHOD} {CLOSED_TEST}"
    )


def write(found: Findings, parts: Sequence[Part]) -> Report:
    level, data, frozen = found.settings.confidence, found.people.data, found.frozen
    figures = [calibration.figure(frozen.calibration, level, "Calibration as frozen")]
    shown = [
        tables.discrimination({tables.AS_FROZEN: frozen}, "Model", level, "Discrimination"),
        calibration.table({tables.AS_FROZEN: frozen.calibration}, level, "Calibration"),
        tables.closed_test(found),
    ]
    if found.updated:
        judged, title = found.updated.judged, "Apparent calibration after the update"
        figures.append(calibration.figure(judged.calibration, level, title, UPDATED))
        both = {tables.AS_FROZEN: frozen, tables.APPARENT: judged}
        shown += [
            tables.changes(found, UPDATED),
            tables.discrimination(both, "Model", level, "Before and after the update", UPDATED),
        ]
    summary = _summary(found)
    notes = [*data.notes, *loading.of_frozen(found.people.cohort)]
    notes += [*left_out_note(data.excluded), *_left_out(found)]
    for part in parts:
        summary |= part.summary
        notes += part.notes
        figures += part.figures
        shown += part.tables
    return Report(
        title=f"Update of {found.model.name}",
        answer=_answer(found),
        notes=[*notes, *cautions(found)],
        summary=summary,
        figures=figures,
        tables=shown,
        methods=" ".join(filter(None, [_methods(found), *(part.methods for part in parts)])),
        artifacts=artifacts(found),
    )
