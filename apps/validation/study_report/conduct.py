"""How the round was run: its assay, randomization and plan, and who was blind to what."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from apps.core.models import AuditEntry
from apps.core.templatetags.cells import cell
from apps.randomization.models import Round, Wave
from apps.studies.models import Cohort, Member
from apps.studies.roles import Role
from apps.validation import selectors
from apps.validation.models import Plan
from biomarker_science.design.layouts import LAYOUTS
from biomarker_science.report import Cell, Column, Report, Table, display
from biomarker_science.report.measures import listed

EVENTS = {
    "wave.randomized": "Randomized",
    "kits.issued": "Coded kits issued",
    "round.locked": "Locked",
}


def text_table(
    title: str, headers: Sequence[str], rows: Iterable[Sequence[Cell]], note: str = ""
) -> Table:
    columns = [Column(title=header) for header in headers]
    return Table(title=title, note=note, columns=columns, rows=[list(row) for row in rows])


def in_words(value: Any) -> str:
    if isinstance(value, dict):
        given = {name: v for name, v in value.items() if v not in (None, "", [], {})}
        return "; ".join(f"{name}: {in_words(v)}" for name, v in given.items())
    return listed(map(in_words, value)) if isinstance(value, list) else cell(value)


def _wave(wave: Wave) -> str:
    chosen, opening = wave.settings, f"Wave {wave.number} ({wave.created_at:%Y-%m-%d})"
    if "kits" in chosen:
        return f"{opening}: {chosen['kits']:,} kits were coded for {chosen['lab']} before use."
    visits = display.counted(wave.inclusions.count(), "visit")
    if "qc_percent" not in chosen:
        return f"{opening}: {visits} came in as finished data, and were not randomized."
    limits = [
        f"{noun} {in_words(chosen[key])}"
        for key, noun in {
            "selection": "the selection",
            "groups": "the outcomes",
            "sites": "the sites",
            "visits": "the visits",
        }.items()
        if chosen.get(key)
    ]
    layout = LAYOUTS.get(chosen.get("layout"))
    text = (
        f"{opening}: {visits}{f', limited to {listed(limits)},' * bool(limits)} got random codes "
        f"and a random run order, with {display.counted(chosen['replicates'], 'aliquot')} for each "
        f"testing lab. Batches{f' ({layout.title})' if layout else ''} were balanced on "
        f"{listed(['outcome', 'site', *chosen.get('covariates', [])])}."
    )
    if chosen["qc_percent"] and wave.aliquots.filter(lab__kind="qc").exists():
        text += (
            f" The QC lab got {chosen['qc_percent']:g}% of them, drawn at random within each site "
            "and outcome."
        )
    return text


def _assay_settings(round: Round) -> list[Table]:
    rules, title = round.assay_version.rules, f"Settings of {round.assay_version}"
    single, grids = [], []
    for name, value in rules.model_dump(mode="json").items():
        label = type(rules).model_fields[name].title or name
        if value and isinstance(value, list) and isinstance(value[0], dict):
            headers = [key.replace("_", " ").capitalize() for key in value[0]]
            rows = [list(map(in_words, row.values())) for row in value]
            grids.append(text_table(f"{label} of {round.assay_version}", headers, rows))
        elif words := in_words(value):
            single.append([label, words])
    return [*[text_table(title, ["Setting", "Value"], single)] * bool(single), *grids]


def _planning(plan: Plan | None, verdict: Report | None) -> str:
    if plan is None:
        return "No analysis was registered beforehand."
    who = f"{plan.by.user} on {plan.created_at:%Y-%m-%d}"
    if plan.is_discovery:
        return f"The round was declared as discovery by {who}. {plan.reason}"
    return (
        f"Version {plan.number} was registered before the lock, by {who}. It takes the results of "
        f"{plan.lab}. {verdict.methods if verdict else in_words(plan.settings)}"
    )


def methods(round: Round, verdict: Report | None) -> Report:
    by_outcome = round.cohort.design == Cohort.Design.CASE_CONTROL
    design = "enrolled by outcome (case-control)" if by_outcome else "enrolled consecutively"
    groups = round.study.outcomegroup_set.order_by("kind", "name")
    labs = round.aliquots.filter(is_retired=False).values_list("lab__name", "lab__kind")
    sent = [
        f"{name} ({'QC, ' * (kind == 'qc')}{display.counted(n, 'code')})"
        for (name, kind), n in sorted(Counter(labs).items())
    ]
    outcomes = ", ".join(f"{group} ({group.kind})" for group in groups)
    kind = round.assay_version.assay.method.title
    tubes = listed(dict.fromkeys(round.tube_types.values()))
    parts = {
        "Study": round.study.description,
        "Participants": f'The cohort "{round.cohort}", recorded as {design}.',
        "Reference standard": f"The outcome recorded for each visit, one of: {outcomes}.",
        "Index test": f"{round.assay_version}. {kind}. Specimens: {tubes}. Labs: {listed(sent)}.",
        "Randomization": " ".join(map(_wave, round.waves.order_by("number"))),
        "Plan": _planning(selectors.plan(round), verdict),
    }
    note = "Each analysis above ends with its own statistical methods."
    rows = [[name, text] for name, text in parts.items() if text]
    return Report(
        title="Methods",
        answer=f'{round.assay_version} was run on the cohort "{round.cohort}".',
        tables=[
            text_table("How the round was run", ["Part", "Method"], rows, note),
            *_assay_settings(round),
        ],
    )


def _events(round: Round) -> list[tuple[datetime, str, str]]:
    subjects = [str(pk) for pk in (round.pk, *round.waves.values_list("pk", flat=True))]
    entries = AuditEntry.objects.filter(
        study_id=round.study_id, action__in=EVENTS, subject_id__in=subjects
    ).select_related("actor")
    events = [(e.at, f"{EVENTS[e.action]}: {e.subject}", str(e.actor)) for e in entries]
    for plan in round.plans.select_related("by__user"):
        what = "Declared as discovery" if plan.is_discovery else f"Plan version {plan.number}"
        events.append(
            (plan.created_at, f"{what}: {plan.reason}" if plan.reason else what, str(plan.by.user))
        )
    if (step := selectors.unblinding(round)) and step.approved_at and step.approved_by:
        events.append(
            (step.asked_at, f"Unblinding requested: {step.reason}", str(step.asked_by.user))
        )
        events.append((step.approved_at, "Unblinded", str(step.approved_by.user)))
    return sorted(events)


def blinding(round: Round) -> Report:
    rows = [[cell(at), what, who] for at, what, who in _events(round)]
    events = [text_table("When", ["Time (UTC)", "Step", "By"], rows)] * bool(rows)
    if not (step := selectors.unblinding(round)):
        answer = "This round was open: the center could see results beside outcomes throughout."
        return Report(title="Blinding", answer=answer, tables=events)
    opened, members = (
        f"{cell(step.approved_at)} UTC",
        list(Member.objects.filter(study=round.study)),
    )
    sides = [
        ("Sites", Role.SITE, "Their own participants and outcomes", "Codes and results"),
        (
            "Coordinating center",
            None,
            "Participants, outcomes and the labs' totals",
            "Codes, each sample's results, and the key",
        ),
        (
            "Repository",
            Role.REPOSITORY,
            "Specimen barcodes and their codes",
            "Outcomes and results",
        ),
        ("Labs", Role.LAB, "Their own codes and results", "Participants and outcomes"),
        (
            "QC reviewers",
            Role.QC_REVIEWER,
            "Every lab's codes and results",
            "Participants and outcomes",
        ),
    ]
    who = text_table(
        "Who was blind to what",
        ["Who", "People", "Saw", "Blind to", "Until"],
        (
            [
                name,
                sum(m.has(role) and not m.at_center if role else m.at_center for m in members),
                saw,
                hidden,
                "Still blind" if role else opened,
            ]
            for name, role, saw, hidden in sides
        ),
        "People are counted by the roles that they hold today. Nobody can change between clinic, "
        "repository and bench. The portal cannot prevent collusion, a second account, a look at "
        "its database or backups, or a lab recognising a genotype.",
    )
    answer = (
        f"The labs never saw outcomes in the portal, and the center saw no sample's result until "
        f"{opened}, after the lock."
    )
    return Report(title="Blinding", answer=answer, tables=[who, *events])
