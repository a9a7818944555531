"""A person stands on one side of a study, and at one lab, for good."""

from itertools import permutations

import pytest
from django.db import DatabaseError, transaction

from apps.studies.models import Lab, Member
from tests.access.study import set_roles
from tests.world import Person

pytestmark = pytest.mark.django_db
SIDES = {
    "clinic": ("monitor", {"roles": ["monitor"]}),
    "key": ("repository", {"roles": ["repository"]}),
    "bench": ("lab", {"roles": ["lab"], "lab": "Main"}),
}
OTHER_LAB = {"roles": ["lab"], "lab": "Check"}
# Who, the post that they hold, the post that they may never hold, and the word for why not.
MOVES = [
    *(
        pytest.param(*SIDES[own], SIDES[other][1], "side", id=f"{own} to {other}")
        for own, other in permutations(SIDES, 2)
    ),
    pytest.param(*SIDES["bench"], OTHER_LAB, "Main", id="lab to lab"),
]


def invite(study, person, status=200, **post):
    body = {"email": person.user.email, **post}
    return study.coordinator.post("invitations", body=body, status=status)


def roles_of(person):
    return Member.objects.get(user=person.user).roles


@pytest.mark.parametrize("removed", [False, True], ids=["serving", "removed"])
@pytest.mark.parametrize(("who", "own", "other", "why"), MOVES)
@pytest.mark.parametrize("appoint", [invite, set_roles])
def test_nobody_is_appointed_across(study, appoint, who, own, other, why, removed):
    person = getattr(study, who)
    if removed:
        set_roles(study, person, roles=[])
    assert why in appoint(study, person, status=400, **other)["detail"]
    assert roles_of(person) == ([] if removed else own["roles"])
    appoint(study, person, **own)


@pytest.mark.parametrize(("who", "own", "other", "why"), MOVES)
def test_of_two_invitations_sent_before_joining_only_one_holds(study, who, own, other, why):
    person = Person("twice@four.example", study.study)
    first, second = (invite(study, person, **post)["path"] for post in (own, other))
    assert person.client.post(first).status_code == 302
    assert person.client.post(second).status_code == 400
    assert roles_of(person) == own["roles"]


def test_an_address_in_capitals_is_the_same_person(study):
    body = {"email": study.lab.user.email.upper(), "roles": ["monitor"]}
    assert "side" in study.coordinator.refusal("invitations", body=body)


def test_an_invitation_serves_only_its_own_address(study):
    person = Person("invited@four.example", study.study)
    path = invite(study, person, roles=["monitor"])["path"]
    assert study.stranger.client.post(path).status_code == 400
    assert person.client.post(path).status_code == 302


@pytest.mark.parametrize(
    "pair", [("monitor", "repository"), ("repository", "lab"), ("site", "lab")]
)
def test_one_invitation_cannot_span_two_sides(study, pair):
    body = {"email": "both@four.example", "roles": pair, "site": "zzNorth", "lab": "Main"}
    assert "different sides" in study.coordinator.refusal("invitations", body=body)


def test_a_spell_as_qc_reviewer_does_not_free_someone_from_their_lab(study):
    set_roles(study, study.lab, roles=["qc_reviewer"])
    assert "Main" in set_roles(study, study.lab, status=400, **OTHER_LAB)["detail"]


def test_the_database_itself_keeps_a_person_on_their_side_and_at_their_lab(study):
    row = Member.objects.filter(user=study.lab.user)
    check = Lab.objects.get(study=study.study, name="Check")
    again = Member(study_id=study.study, user=study.lab.user, side="clinic", roles=["monitor"])
    assert row.update(roles=[]) == 1
    for rule, attempt in [
        ("member_roles_of_bench", lambda: row.update(roles=["monitor"])),
        ("member_roles_of_bench", lambda: row.update(roles=["lab", "repository"])),
        ("Cannot update", lambda: row.update(side="clinic", roles=["monitor"])),
        ("Cannot update", lambda: row.update(user=study.administrator.user)),
        ("Cannot update", lambda: row.update(lab=check)),
        ("Cannot update", lambda: row.update(lab=None)),
        ("Cannot delete", lambda: row._raw_delete("default")),
        ("member_once", again.save),
    ]:
        with pytest.raises(DatabaseError, match=rule), transaction.atomic():
            attempt()
