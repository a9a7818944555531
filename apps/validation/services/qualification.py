"""A lab's score on a round of known samples, whose outcomes are the right answers."""

from apps.analyses import dataset
from apps.analyses.models import Revision
from apps.core import audit
from apps.randomization.models import Qualification, Round
from apps.studies.models import Lab, Member, OutcomeGroup


def score_labs(round: Round, revision: Revision, by: Member) -> None:
    """A sample with no call counts as wrong, or a lab could pass by calling only the easy ones."""
    if round.pass_mark is None:
        return
    table = dataset.build(round, "samples", revision).table
    known = table[table["outcome_kind"].isin([OutcomeGroup.Kind.CASE, OutcomeGroup.Kind.CONTROL])]
    method, is_case = round.method, known["outcome_kind"] == OutcomeGroup.Kind.CASE
    if method.stands_alone or method.positive_from is None:
        right = known[method.score + dataset.CALL] == is_case.astype(float)
    else:
        score, sign = known[method.score], 1 if method.direction == "higher" else -1
        right = score.notna() & ((sign * (score - method.positive_from) >= 0) == is_case)
    round.qualifications.all().delete()
    for lab in Lab.objects.filter(study=round.study_id, name__in=set(known["lab"])):
        own = right[known["lab"] == lab.name]
        marks = {"samples": len(own), "concordant": int(own.sum())}
        passed = 100 * marks["concordant"] >= round.pass_mark * marks["samples"]
        Qualification.objects.create(round=round, lab=lab, passed=passed, **marks)
        audit.record("lab.scored", lab, by=by, new={"round": round.name, "passed": passed, **marks})
