"""The study report: the verdict, then the round's stored analyses between its own chapters."""

from collections.abc import Mapping, Sequence

from django.utils import timezone

from apps.analyses import selectors as analyses
from apps.analyses.downloads import credit, title_of
from apps.analyses.frozen import selectors as frozen
from apps.analyses.models import Analysis
from apps.core.downloads import Attachment
from apps.core.models import Job
from apps.randomization.models import Round
from apps.studies.models import Member
from apps.validation import selectors
from apps.validation.study_report import conduct, participants, record
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.html import render_page
from biomarker_science.report.measures import listed

VERDICT = "verdict"
REMAKE = "A statistician can make the report again from the round's Report page."


def finished_parts(round: Round, by: Member) -> list[Analysis]:
    """A part that failed is told in the report with its cause. Any other gap is refused."""
    parts = analyses.standard(round, by)
    analyses.require_current(round)
    if not parts:
        raise Refusal("The round has no report yet. A statistician makes it on its Report page.")
    if running := [title_of(part) for part in parts if part.job.is_pending]:
        raise Refusal(f"Still running: {listed(running)}. Try again in a moment.")
    if stopped := [title_of(p) for p in parts if p.job.state == Job.State.CANCELLED]:
        raise Refusal(f"Cancelled: {listed(stopped)}. {REMAKE}")
    if stale := [title_of(part) for part in parts if analyses.is_stale(part)]:
        raise Refusal(f"The round's data have changed since these ran: {listed(stale)}. {REMAKE}")
    return parts


def _stored(analysis: Analysis) -> Report:
    title = title_of(analysis)
    if not analysis.report:
        return Report(title=title, answer=f"This could not be computed. {analysis.job.error}")
    return Report.model_validate(analysis.report).model_copy(update={"title": title})


def _agreement(round: Round, verdict: Analysis | None, by: Member) -> list[Report]:
    """Of the planned model's calls between labs, which is a scoring and no stored analysis."""
    planned = verdict and verdict.settings.get("frozen")
    for part in frozen.agreement(round, by) if planned else []:
        if part["frozen"] != planned:
            continue
        title, job = f"Agreement between labs on the calls of {part['name']}", part["job"]
        if job.is_pending:
            raise Refusal(f"Still running: {title}. Try again in a moment.")
        if job.state == Job.State.DONE and part["report"]:
            return [Report.model_validate(part["report"]).model_copy(update={"title": title})]
        cause = job.error or "Too few samples have calls from two labs, or it was cancelled."
        return [Report(title=title, answer=f"This could not be computed. {cause}")]
    return []


def _without_a_verdict(round: Round, attempt: Analysis | None) -> str:
    if round.state == Round.State.OPEN:
        return "Open round: no verdict. Results and outcomes could be seen together throughout."
    if (plan := selectors.plan(round)) is None or plan.is_discovery:
        if round.pass_mark is not None:
            scores = " ".join(map(str, round.qualifications.order_by("lab__name")))
            return f"Lab qualification, with a pass mark of {round.pass_mark:g}%. {scores}"
        return "Discovery: no verdict. What it finds has to be tested in a round with a plan."
    cause = attempt.job.error if attempt else "It has not been run."
    return f"No verdict: the registered analysis could not be computed. {cause}"


def _without_notes(report: Report, said: Sequence[str]) -> Report:
    return report.model_copy(update={"notes": [n for n in report.notes if n not in said]})


def compose(round: Round, by: Member) -> tuple[Report, list[Report]]:
    """The opening and the chapters."""
    parts, revision = finished_parts(round, by), analyses.latest_revision(round)
    attempt = next((part for part in parts if part.name == VERDICT), None)
    verdict = attempt if attempt and attempt.report else None
    others = [part for part in parts if part != attempt]
    opening = (
        _stored(verdict) if verdict else Report(title="", answer=_without_a_verdict(round, attempt))
    )
    stored = list(map(_stored, others))
    # What every part says, such as that the data are simulated, is said once at the top.
    computed = [part.report["notes"] for part in parts if part.report]
    common = [note for note in computed[0] if all(note in n for n in computed)] if computed else []
    source = f"Written on {timezone.now():%Y-%m-%d %H:%M} UTC"
    source += f", from revision {revision.number} of the round." if revision else "."
    # A part's offer to leave out a stratum is a warning, which belongs beside the verdict.
    warnings = [f"{part.title}: {part.answer}" for part in stored if part.repeats]
    notes = list(dict.fromkeys([*common, *opening.notes, *warnings, *credit(round), source]))
    tried = analyses.of_round(round, by).exclude(name=VERDICT, is_standard=True)
    chapters = [
        participants.chapter(round, revision, verdict),
        *(_without_notes(part, common) for part in [*stored, *_agreement(round, attempt, by)]),
        conduct.methods(round, opening if verdict else None),
        conduct.blinding(round),
        record.exploratory(list(tried.select_related("by__user").order_by("created_at")), others),
        *([record.amendments(round, by)] if round.is_frozen else []),
        record.hashes(round, parts),
    ]
    answer = f"Verdict. {opening.answer}" if verdict else opening.answer
    title = f"{round.study}: study report of {round}"
    changed = {"title": title, "answer": answer, "notes": notes, "methods": ""}
    return opening.model_copy(update=changed), chapters


def download(round: Round, by: Member, query: Mapping[str, str]) -> Attachment:
    return Attachment(f"{round} - study report.html", render_page(*compose(round, by)).encode())
