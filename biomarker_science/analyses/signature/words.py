from biomarker_science.analyses.classifier import words as shared
from biomarker_science.analyses.frozen import card
from biomarker_science.analyses.signature import tables
from biomarker_science.analyses.signature.findings import Findings
from biomarker_science.report import calibration, display
from biomarker_science.report.measures import listed

NAMED = 6
# Beyond this factor from 1, a calibration slope makes a risk of 90% one of about 80% or 96%.
SLOPE_FACTOR = 1.5


def _named(found: Findings, row: int) -> str:
    labels = found.labels(found.search.ranked[row - 1])
    return listed(labels) if 0 < len(labels) <= NAMED else display.counted(len(labels), "feature")


def _reached(found: Findings) -> str:
    said = f"a cross-validated AUC of {display.decimal(found.first.evaluation.mean_auc)}"
    low, high = found.spread("auc")
    if low is None or high is None:
        return said
    return f"{said} (spread over repeats {display.decimal(low)} to {display.decimal(high)})"


def _opening(found: Findings) -> str:
    if found.is_search:
        return f"The search, which chose {_named(found, 1)}, reached {_reached(found)}"
    return f"The fixed signature of {_named(found, 1)} reached {_reached(found)}"


def answer(found: Findings) -> str:
    return shared.with_chance(_opening(found), found)


def of_card(found: Findings, row: int, p: float | None) -> str:
    chance = card.against_chance(p)
    if row == 1:
        return f"{_opening(found)}; {chance}."
    return (
        f"This signature of {_named(found, row)} was picked by hand, as row {row} of the ranked "
        f"table, and has no estimate of its own: {_reached(found)} belongs to the search, and "
        f"not to a hand-picked row. For the search, {chance}."
    )


def on_choice(found: Findings, row: int) -> list[str]:
    signature, said = found.search.ranked[row - 1], []
    if not signature.passes:
        lead = "This signature fails the filter"
        if found.settings.search == "all_subsets" and not found.search.passing:
            lead = "No subset passed the filter. This one is only the best of those that failed"
        said.append(f"{lead}: {'; '.join(tables.failures(signature))}.")
    if row > 1:
        said.append(
            "The cross-validated figures and the calibration below are those of the search, which "
            "took its own first row in every fold."
        )
    elif found.is_search:
        said.append(
            f"The apparent AUC, {display.decimal(signature.auc)}, comes from the participants who "
            "chose the signature: do not quote it. Nor is the filter evidence, since a search of "
            "many features passes it on noise. The cross-validated AUC judges the whole search, "
            "and other participants could lead it to other features."
        )
    else:
        said.append(
            "These figures hold only if the features were fixed before these participants' "
            "outcomes were seen. If they were chosen on this data, by screening or an earlier "
            "search, even the cross-validated AUC is too good."
        )
    return said


def on_calibration(found: Findings) -> list[str]:
    slope = found.calibration.slope
    if slope.value is None or 1 / SLOPE_FACTOR <= slope.value <= SLOPE_FACTOR:
        return []
    fault = "too extreme" if slope.value < 1 else "too close to the average"
    return [
        f"The probabilities cannot be taken at face value: on held-out participants they were "
        f"{fault}. The calibration slope is {display.decimal(slope.value)}, where 1 is ideal. "
        "This does not bear on the AUC, which uses only their order."
    ]


def on_risk(found: Findings) -> str:
    share = display.percent(float(found.people.y.mean()))
    if found.gathered.cohort.data.case_control:
        lead = "This is a case-control sample, so its"
    else:
        lead = "If cases and controls were enrolled by outcome, the"
    return (
        f"{lead} probabilities are not population risks. They hold only where {share} are cases, "
        "as here."
    )


def notes(found: Findings) -> list[str]:
    data_notes = found.gathered.cohort.data.notes
    said = [*data_notes, *on_calibration(found), *on_choice(found, 1), on_risk(found)]
    if found.is_cut_short:
        said.append(
            f"To end within ten minutes it ran {found.design.permutations:,} permutations. Set "
            "permutations for more."
        )
    return [*said, *shared.notes(found)[len(data_notes) :]]


def procedure(found: Findings) -> str:
    design, options = found.design, found.settings.options(len(found.people.features))
    return (
        f"{found.first.learner.method(options)} Performance is the mean over the held-out folds of "
        f"{display.counted(found.settings.repeats, 'repeat')} of stratified {design.folds}-fold "
        f"cross-validation by participant (seed {design.seed}). The filling of blanks and every "
        "step that sets values against outcomes used the training part alone. Each fold has its "
        "own AUC, since pooling the scores of different models biases it."
    )


def methods(found: Findings) -> str:
    said = [shared.described(found), *found.gathered.notes, procedure(found)]
    if count := len(found.first.evaluation.shuffled):
        said.append(
            f"Outcomes were shuffled{' within site' * (len(found.people.sites) > 1)} "
            f"{display.counted(count, 'time')}, and one whole cross-validation was run on each; p "
            "is (1 + the permutations with as high an AUC) / (1 + the permutations). One "
            "cross-validation varies more than a mean of several, so p errs on the large side."
        )
    if found.optimism is not None:
        said.append(
            f"Optimism ({display.decimal(found.optimism)}) is the mean, over "
            f"{display.counted(found.settings.bootstrap, 'bootstrap resample')} of each class, of "
            "a refitted model's AUC on its resample less its AUC on everyone. The penalty was "
            "chosen anew in each."
        )
    held_out = "Calibration takes each participant's held-out probability in the first repeat."
    return " ".join([*said, held_out, calibration.METHOD])
