"""What else was tried, what was changed after the lock, and the hashes that fix it all."""

from collections import Counter
from collections.abc import Sequence

from apps.analyses.downloads import title_of
from apps.analyses.models import Analysis
from apps.core.templatetags.cells import cell
from apps.randomization.models import Round
from apps.studies.models import Member
from apps.validation import selectors
from apps.validation.models import Amendment
from apps.validation.study_report.conduct import in_words, text_table
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.report import Report, display
from biomarker_science.report.measures import listed


def _chosen(analysis: Analysis) -> str:
    fields = ANALYSES[analysis.name].settings.model_fields
    return in_words(
        {
            name: analysis.settings[name]
            for name, field in fields.items()
            if analysis.settings.get(name, field.default) != field.default
        }
    )


def exploratory(analyses: Sequence[Analysis], shown: Sequence[Analysis]) -> Report:
    """Failed and cancelled ones too, so that none is quietly dropped."""
    rows = [
        [
            title_of(analysis) + " (in this report)" * (analysis in shown),
            f"{cell(analysis.created_at)}, "
            + ("with the report" if analysis.is_standard else str(analysis.by.user))
            + (f", revision {analysis.revision.number}" if analysis.revision else ""),
            _chosen(analysis),
            analysis.report["answer"] if analysis.report else analysis.job.get_state_display(),
        ]
        for analysis in analyses
    ]
    chosen = sum(not analysis.is_standard for analysis in analyses)
    return Report(
        title="Exploratory analyses",
        answer=f"Exploratory analyses of this round: {len(rows):,}, of which {chosen:,} had their "
        "settings chosen with the results in view. None of them can give a verdict.",
        tables=[
            text_table(
                "Every exploratory analysis",
                ["Analysis", "Started (UTC)", "Settings, where not the default", "Answer"],
                rows,
                "What was done with a downloaded dataset or bundle is not known to the portal.",
            )
        ],
    )


def _changes(amendment: Amendment) -> str:
    """Counts only: the report travels, and must name nobody who has withdrawn."""
    fields = Counter(change["field"].replace("_", " ") for change in amendment.changes)
    said = [f"{name} ({display.counted(n, 'visit')})" for name, n in sorted(fields.items())]
    if codes := len(amendment.withdrawn_codes):
        said.append(f"results withdrawn ({display.counted(codes, 'code')})")
    return listed(said)


def amendments(round: Round, by: Member) -> Report:
    unblinding = selectors.unblinding(round)
    made = selectors.amendments(by).filter(round=round).order_by("asked_at")
    rows, late, notes = [], 0, []
    for amendment in made:
        if not (amendment.revision and amendment.approved_at and amendment.approved_by):
            notes.append("An amendment waits for approval. This report does not reflect it.")
            continue
        after = bool(
            unblinding and unblinding.approved_at and unblinding.approved_at < amendment.approved_at
        )
        late += after
        rows.append(
            [
                str(amendment.revision.number),
                f"{cell(amendment.approved_at)}, {'after' if after else 'before'} unblinding",
                _changes(amendment),
                amendment.reason,
                f"{amendment.asked_by.user}; {amendment.approved_by.user}",
            ]
        )
    if edits := len(selectors.unamended(round)):
        notes.append(
            f"Edits to the study's records that no amendment has taken up: {edits:,}. This report "
            "does not reflect them."
        )
    headers = ["Revision", "Approved (UTC)", "Changed", "Reason", "Asked; approved"]
    return Report(
        title="Amendments",
        answer=f"Amendments since the lock: {len(rows):,}, of which {late:,} came after unblinding."
        if rows
        else "Nothing has been amended since the lock.",
        notes=notes,
        tables=[text_table("Every amendment", headers, rows)] * bool(rows),
    )


def hashes(round: Round, parts: Sequence[Analysis]) -> Report:
    rows = [
        [f"Plan, version {plan.number}" + " (discovery)" * plan.is_discovery, plan.hash]
        for plan in round.plans.order_by("number")
    ]
    for revision in round.revisions.order_by("number"):
        name = "Lock" if revision.number == 1 else f"Revision {revision.number}"
        rows.append([name, revision.hash])
        rows += [
            [f"{name}: {part}", value]
            for part, value in revision.hashes.items()
            if part != "previous"
        ]
    done = [part for part in parts if part.report]
    rows += [[f"Input of: {title_of(part)}", part.input_hash] for part in done]
    software = sorted({f"{name} {v}" for part in done for name, v in part.versions.items()})
    return Report(
        title="Hashes",
        answer="The lock's hash covers the parts under it. A revision's covers the one before too."
        if round.is_frozen
        else "An open round is never locked, so only each analysis's input has a hash.",
        tables=[
            text_table(
                "SHA-256 hashes",
                ["Of", "SHA-256"],
                rows,
                f"Computed with {listed(software)}." * bool(software),
            )
        ],
    )
