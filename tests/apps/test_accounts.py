import io
import re

import pytest
from allauth.account.views import password_reset
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction
from django.test import Client
from django.urls import path, reverse

from apps.core.models import User
from biomarker_portal import urls
from tests.world import PASSWORD, Person

CHOSEN = {"name": "New", "password": PASSWORD, "password_again": PASSWORD}
# As in a portal that sends e-mail.
urlpatterns = [path("account/reset/", password_reset), *urls.urlpatterns]


def command(*arguments):
    call_command(*arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue().strip()


def signs_in(email):
    form = {"login": email, "password": PASSWORD}
    return Client().post(reverse("account_login"), form).status_code == 302


def shown_secret(response):
    return re.search(r'id="secret" value="([^"]+)"', response.text)[1]


def test_the_first_administrators_link_works_once(db, client):
    link, form = command("first_administrator"), {"email": "First@portal.example", **CHOSEN}
    assert client.post(link[:-2] + "x/", form).status_code == 404
    assert (
        "too short" in client.post(link, form | {"password": "a1b2", "password_again": "a1b2"}).text
    )
    assert client.post(link, form).status_code == 302
    assert User.objects.get().is_administrator
    assert signs_in("first@portal.example")
    assert Client().post(link, form | {"email": "second@portal.example"}).status_code == 404
    assert command("first_administrator") == ""


def test_an_administrator_gives_a_first_password_link_but_cannot_take_over_an_account(db):
    admin = Person("admin@portal.example", is_administrator=True).client
    link = shown_secret(
        admin.post(reverse("accounts"), {"email": "new@portal.example", "name": "New"})
    )
    assert Client().post(link, CHOSEN).status_code == 302
    assert signs_in("new@portal.example")
    assert Client().get(link).status_code == 404
    account = reverse("account", args=[User.objects.get(name="New").pk])
    assert "only its owner" in admin.post(account, {"link": ""}).text
    assert Client().get(command("password_link", "NEW@portal.example")).status_code == 200


def test_an_invitation_makes_an_account_once_and_only_for_its_address(world):
    def invite(email):
        return world.coordinator.post("invitations", body={"email": email, "roles": ["monitor"]})

    link, newcomer = invite("New@one.example")["path"], Client()
    assert newcomer.post(link, CHOSEN).status_code == 302
    assert User.objects.get(name="New").email in str(world.coordinator.rows("members"))
    assert Client().post(link, CHOSEN).status_code == 404

    known = invite(world.statistician.user.email)
    assert Client().post(known["path"], CHOSEN).url.startswith(reverse("account_login"))
    assert "Sign in with that address" in world.site.client.post(known["path"]).text
    world.coordinator.post("revoke-invitation", known["id"])
    assert world.statistician.client.post(known["path"]).status_code == 404


def test_with_e_mail_the_coordinator_never_sees_the_link(world, settings, mailoutbox):
    settings.EMAIL_CONFIGURED, settings.PUBLIC_URL = True, "https://portal.example"
    made = world.coordinator.post(
        "invitations", body={"email": "n@one.example", "roles": ["repository"]}
    )
    assert made["path"] is None
    assert "https://portal.example/invitations/" in mailoutbox[0].body


@pytest.mark.urls(__name__)
def test_password_links_lead_to_the_public_address(db, client, settings, mailoutbox):
    public = settings.PUBLIC_URL = "https://portal.example:8443"
    admin = Person("admin@portal.example", is_administrator=True).client
    made = admin.post(reverse("accounts"), {"email": "new@portal.example", "name": "New"})
    assert shown_secret(made).startswith(f"{public}/accounts/")
    assert command("password_link", "new@portal.example").startswith(f"{public}/accounts/")
    client.post("/account/reset/", {"email": "admin@portal.example"})
    form = client.get(re.search(rf"{public}(/\S+)", mailoutbox[0].body)[1]).url
    done = client.post(form, {"password1": PASSWORD, "password2": PASSWORD}, follow=True)
    assert f'href="{reverse("account_login")}"' in done.text


@pytest.mark.urls(__name__)
def test_mail_that_fails_is_logged_and_stops_nothing(world, client, settings, monkeypatch, caplog):
    def refuse(*_):
        raise ConnectionRefusedError("nobody listens")

    settings.EMAIL_CONFIGURED = True
    monkeypatch.setattr("django.core.mail.EmailMessage.send", refuse)
    body = {"email": "n@one.example", "roles": ["repository"]}
    assert world.coordinator.post("invitations", body=body)["path"]
    assert client.post("/account/reset/", {"email": world.lab.user.email}).status_code == 302
    assert caplog.text.count("nobody listens") == 2


def test_an_account_command_says_when_it_has_not_found_the_portal(db, monkeypatch):
    monkeypatch.setattr(connection.introspection, "table_names", list)
    with pytest.raises(CommandError, match="database was not found"):
        command("reset_second_factor", "a@portal.example")
    monkeypatch.delenv("SECRET_KEY")
    with pytest.raises(CommandError, match="secret key was not found"):
        command("password_link", "a@portal.example")


def test_a_reset_under_another_secret_key_still_ends_the_sessions(db, settings):
    person, key = Person("a@portal.example"), settings.SECRET_KEY
    settings.SECRET_KEY = "another directory's"
    command("reset_second_factor", person.user.email)
    settings.SECRET_KEY = key
    assert person.client.get(reverse("api:studies")).status_code == 401


def test_a_study_keeps_a_coordinator(world):
    [own] = world.coordinator.rows("members", email=world.coordinator.user.email)
    assert "needs a coordinator" in world.coordinator.refusal(
        "member", own["id"], method="patch", body={"roles": []}
    )


def test_a_token_has_its_owners_roles_until_it_is_revoked(world):
    browser = world.lab.client
    token = shown_secret(browser.post(reverse("tokens"), {"days": 1}))
    script = Client(headers={"Authorization": f"Token {token}"}, enforce_csrf_checks=True)
    assert script.get(reverse("api:studies")).json()["results"][0]["roles"] == ["lab"]
    assert script.get(world.lab.url("api:participants")).status_code == 403
    key = re.search(r'name="key" value="(\w+)"', browser.get(reverse("tokens")).text)[1]
    browser.post(reverse("revoke-token"), {"key": key})
    assert script.get(reverse("api:studies")).status_code == 401


@pytest.mark.parametrize(
    "statement", ["UPDATE {} SET reason = 'x'", "DELETE FROM {}", "TRUNCATE {}"]
)
def test_the_database_refuses_to_change_the_audit_trail(world, statement):
    connection.check_constraints()
    with (
        pytest.raises(DatabaseError, match="Cannot"),
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        cursor.execute(statement.format("core_auditentry"))


def test_the_sign_in_page_has_its_fields(client, db):
    page = client.get("/account/sign-in/").text
    assert 'name="login"' in page
    assert 'name="password"' in page
