"""The second factor, rate limits, and how sessions and tokens end."""

import re
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.exceptions import PermissionDenied
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from knox.models import AuthToken

from apps.core.accounts.schemas import NewToken
from apps.core.accounts.services import create_token
from apps.core.models import AuditEntry
from tests.access.routes import ROUTES
from tests.apps.test_accounts import CHOSEN, command, shown_secret
from tests.authenticator import KEY, code
from tests.world import PASSWORD, Person

pytestmark = pytest.mark.django_db
SET_UP, STUDIES, API = map(reverse, ["mfa_activate_totp", "studies", "api:studies"])
ASK_CODE = reverse("mfa_authenticate")


@pytest.fixture
def person():
    return Person("me@portal.example")


@pytest.fixture
def admin():
    return Person("admin@portal.example", is_administrator=True)


def with_password(person, password=PASSWORD):
    client = Client()
    form = {"login": person.user.email, "password": password}
    return client, client.post(reverse("account_login"), form, follow=True)


def script_of(person):
    return Client(headers={"Authorization": f"Token {create_token(NewToken(), by=person.user)}"})


def set_up(client):
    return client.post(SET_UP, {"code": code(shown_secret(client.get(SET_UP)))}, follow=True)


def test_the_tests_own_authenticator_agrees_with_rfc_6238():
    assert [code(KEY, 59), code(KEY, 1111111109)] == ["287082", "081804"]


def test_without_a_second_factor_every_route_leads_to_its_set_up(person):
    Authenticator.objects.all().delete()
    others = set()
    for route in ROUTES:
        url = reverse(
            route.name,
            kwargs=dict.fromkeys(route.arguments, person.user.pk)
            | dict.fromkeys({"uidb36", "key"} & set(route.arguments), "0"),
        )
        if route.name == "healthz":
            continue
        answer = person.client.generic(route.methods[-1].upper(), url)
        if route.name.startswith("api:"):
            assert (answer.status_code, "second factor" in answer.text) == (403, True)
        elif answer.get("Location") != SET_UP:
            others.add(route.name)
            person.client.force_login(person.user)
    assert others == {"mfa_activate_totp", "account_reauthenticate", "account_logout", "still-here"}
    with pytest.raises(PermissionDenied):
        create_token(NewToken(), by=person.user)


def test_an_invited_person_sets_one_up_and_goes_on_to_the_study(world):
    body = {"email": "new@one.example", "roles": ["monitor"]}
    link, newcomer = world.coordinator.post("invitations", body=body)["path"], Client()
    assert "Set up your second factor" in newcomer.post(link, CHOSEN, follow=True).text
    onward = re.search(r'href="([^"]+)">Continue', set_up(newcomer).text)[1]
    assert onward == reverse("study", args=[world.study])
    assert newcomer.get(onward).status_code == 200


def test_a_recovery_code_works_once_and_set_up_ends_other_sessions(
    person, django_capture_on_commit_callbacks
):
    Authenticator.objects.all().delete()
    owner, _ = with_password(person)
    with django_capture_on_commit_callbacks(execute=True):
        spare = re.search(r">(\d{8})</li>", set_up(owner).text)[1]
    assert (owner.get(API).status_code, person.client.get(API).status_code) == (200, 401)
    assert spare in owner.get(reverse("mfa_download_recovery_codes")).text
    for status in (200, 401):
        client, _ = with_password(person)
        assert client.get(API).status_code == 401
        client.post(ASK_CODE, {"code": spare})
        assert client.get(API).status_code == status
    assert set(AuditEntry.objects.values_list("action", flat=True)) == {
        *("second_factor.added", "recovery_codes.downloaded", "recovery_codes.used")
    }


def test_a_reset_needs_the_administrators_password_and_is_shown_to_the_owner(person, admin):
    script, url = script_of(person), reverse("reset-second-factor", args=[person.user.pk])
    form = {"reason": "Came to my office", "password": PASSWORD}
    assert admin.client.post(url, form | {"password": "guess"}).status_code == 400
    assert script.get(API).status_code == 200
    assert "Came to my office" in admin.client.post(url, form, follow=True).text
    assert (script.get(API).status_code, person.client.get(API).status_code) == (401, 401)
    account = reverse("account", args=[person.user.pk])
    assert "only its owner" in admin.client.post(account, {"link": ""}).text
    assert "admin@portal.example reset your second factor" in with_password(person)[1].text
    command("reset_second_factor", admin.user.email)
    assert "Whoever runs the server reset" in with_password(admin)[1].text


def test_after_five_wrong_passwords_the_right_one_is_refused(person):
    for _ in range(5):
        assert "not correct" in with_password(person, "guess")[1].text
    assert "Too many" in with_password(person)[1].text


def test_after_five_wrong_codes_signing_in_again_gives_no_more_tries(person):
    client, _ = with_password(person)
    for _ in range(5):
        assert "Incorrect code" in client.post(ASK_CODE, {"code": "0"}).text
    client, _ = with_password(person)
    assert "Too many" in client.post(ASK_CODE, {"code": code()}).text


@pytest.mark.parametrize(("headers", "status"), [({}, 200), ({"X-Unattended": "1"}, 401)])
def test_a_session_ends_after_thirty_minutes_in_which_a_page_only_polled(person, headers, status):
    def wait_twenty_minutes():
        Session.objects.update(expire_date=F("expire_date") - timedelta(minutes=20))

    client, _ = with_password(person)
    client.post(ASK_CODE, {"code": code()}, follow=True)
    wait_twenty_minutes()
    assert client.get(STUDIES, headers=headers).status_code == 200
    wait_twenty_minutes()
    assert client.get(API).status_code == status


def test_an_expired_or_garbled_token_is_refused(person):
    script = script_of(person)
    assert script.get(API).status_code == 200
    AuthToken.objects.update(expiry=timezone.now())
    assert script.get(API).status_code == 401
    assert Client().get(API, headers={"Authorization": "Token \xe9\0"}).status_code == 401


def test_deactivating_ends_sessions_and_tokens_for_good(person, admin):
    script, account = script_of(person), reverse("account", args=[person.user.pk])
    for form in ({}, {"is_active": "on"}):
        assert admin.client.post(account, form).status_code == 302
        assert (script.get(API).status_code, person.client.get(API).status_code) == (401, 401)


def test_removal_from_a_study_holds_from_the_next_request(world):
    leaver, script = world.monitor, script_of(world.monitor)
    totals = leaver.url("api:dashboard")
    assert [c.get(totals).status_code for c in (leaver.client, script)] == [200, 200]
    [member] = world.coordinator.rows("members", email=leaver.user.email)
    world.coordinator.patch("member", member["id"], body={"roles": []})
    assert [c.get(totals).status_code for c in (leaver.client, script)] == [404, 404]
    assert script.get(API).json()["results"] == []
