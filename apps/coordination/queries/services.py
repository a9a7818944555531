"""A query is asked, answered and closed."""

from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied

from apps.assays.models import Run
from apps.coordination.models import Message, Query
from apps.coordination.queries import schemas, selectors
from apps.core import audit, jobs
from apps.randomization.key import mentions
from apps.randomization.models import Aliquot
from apps.specimens import selectors as clinic
from apps.specimens.models import Specimen
from apps.studies.access import service
from apps.studies.models import Member, Study
from apps.studies.roles import Permission, Role
from apps.studies.schemas import Nothing
from biomarker_science.refusal import Refusal


def _require_discreet(query: Query, text: str, by: Member) -> None:
    """Words to and from the repository cross sides, so they may name nothing of their own side."""
    if not by.has(Role.REPOSITORY):
        if query.kind == Query.Kind.SPECIMEN and query.participant:
            private = [
                query.participant.code,
                *by.study.outcomegroup_set.values_list("name", flat=True),
            ]
            if not mentions.phrases(text).isdisjoint(map(mentions.bare, private)):
                message = "The repository reads this, so it must name no participant or outcome."
                raise Refusal(message, field="text")
    elif query.kind == Query.Kind.SPECIMEN and mentions.names_a_code(by.study, text):
        raise Refusal("The clinic reads this, so it must not name a blind code.", field="text")
    elif query.kind == Query.Kind.SWAP and mentions.names_a_barcode(by.study, text):
        raise Refusal("The lab reads this, so it must not name a specimen barcode.", field="text")
    elif query.aliquot and mentions.names_a_link(query.aliquot, text):
        message = "The lab reads this, so it must name no other lab's code, and no replicate."
        raise Refusal(message, field="text")


def _say(query: Query, text: str, state: Query.State, action: str, by: Member) -> Query:
    _require_discreet(query, text, by)
    query.state = state
    query.save()
    Message.objects.create(query=query, by=by, text=text)
    audit.record(f"query.{action}", query, by=by, new={"text": text}, sealed_by=query.round_id)
    if settings.EMAIL_CONFIGURED:
        jobs.enqueue("queries.notify", queue="uploads", query=query.pk, sender=by.pk)
    return query


def _ask(kind: Query.Kind, subject: str, text: str, by: Member, **about: Any) -> Query:
    query = Query(study=by.study, kind=kind, subject=subject, asked_by=by, **about)
    return _say(query, text, Query.State.OPEN, "asked", by)


@service(Permission.ASK_SITE)
def ask_about_record(study: Study, data: schemas.RecordQuestion, *, by: Member) -> Query:
    participant = clinic.participants(by).filter(code__iexact=data.participant).first()
    if participant is None:
        raise Refusal("There is no such participant.", field="participant")
    return _ask(Query.Kind.RECORD, participant.code, data.text, by, participant=participant)


@service(Permission.HANDLE_TUBES)
def ask_about_specimen(study: Study, data: schemas.SpecimenQuestion, *, by: Member) -> Query:
    held = Specimen.objects.filter(study=study, in_round=True, barcode__iexact=data.barcode)
    specimen = held.select_related("visit").first()
    if specimen is None:
        raise Refusal("No labelling sheet has this barcode.", field="barcode")
    person = specimen.visit.participant_id
    return _ask(Query.Kind.SPECIMEN, specimen.barcode, data.text, by, participant_id=person)


@service(Permission.ASK_LAB)
def ask_about_run(run: Run, data: schemas.Question, *, by: Member) -> Query:
    return _ask(Query.Kind.RUN, run.name, data.text, by, run=run, round=run.round, lab=run.lab)


@service(Permission.REPORT_SWAP)
def report_swap(aliquot: Aliquot, data: schemas.Suspicion, *, by: Member) -> Query:
    about = {"aliquot": aliquot, "round": aliquot.round, "lab": aliquot.lab}
    return _ask(Query.Kind.SWAP, aliquot.code, data.text, by, **about)


def _hold_open(query: Query) -> None:
    query.refresh_from_db(from_queryset=Query.objects.select_for_update(no_key=True))
    if query.state == Query.State.CLOSED:
        raise Refusal("This query is closed. Ask a new one.")


@service(Permission.ANSWER_QUERY)
def reply(query: Query, data: schemas.Answer, *, by: Member) -> Query:
    """From those who were asked it is the answer; from those who asked, a further question."""
    answers = selectors.to_answer(by).filter(pk=query.pk).exists()
    if not (answers or selectors.to_close(by).filter(pk=query.pk).exists()):
        raise PermissionDenied("This query is between other people.")
    _hold_open(query)
    if answers:
        return _say(query, data.text, Query.State.ANSWERED, "answered", by)
    return _say(query, data.text, Query.State.OPEN, "asked_again", by)


def require_asker(query: Query, by: Member) -> None:
    if not selectors.to_close(by).filter(pk=query.pk).exists():
        raise PermissionDenied("A query is closed by those who asked it.")


@service(Permission.ANSWER_QUERY)
def close(query: Query, data: Nothing, *, by: Member) -> Query:
    require_asker(query, by)
    _hold_open(query)
    query.state = Query.State.CLOSED
    query.save(update_fields=["state"])
    audit.record("query.closed", query, by=by, sealed_by=query.round_id)
    return query
