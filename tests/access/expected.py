"""The answers that the matrices call for."""

from django.urls import reverse

from tests.access.matrix import CENTER, MATRIX, OUTSIDERS, PEERS, WHEN, admitted

SIGN_IN = "sign in"
# A write with an empty body, or a step that the round is not ready for, is refused with 400.
LET_IN = {200, 204, 302, 400}
# What else someone who is let in gets, since no worker runs and nobody has a second factor.
ALSO = {
    "healthz": {405, 503},
    "revoke-token": {405},
    "account_logout": {SIGN_IN},
    "mfa_authenticate": {SIGN_IN},
    "mfa_deactivate_totp": {404},
    "mfa_view_recovery_codes": {404},
    "mfa_download_recovery_codes": {404},
}


def expected(route, method, state, who):
    allowed = admitted(route.name, method, state)
    role = PEERS.get(who, who)
    is_anothers = who in PEERS and role in route.owners
    is_sealed = who in CENTER and "lab" in route.owners and state not in WHEN["revealed"]
    if role in allowed:
        return {404} if is_anothers else LET_IN | ALSO.get(route.name, set())
    if MATRIX[route.name, method] == "no_one" or (who in OUTSIDERS and route.in_study):
        return {404}
    if role in route.hidden_from:
        return {404}
    if who == "nobody":
        return {401} if route.name.startswith("api") else {SIGN_IN}
    # With both the wrong role and an object that is hidden from them, either answer is true.
    return {403, 404} if is_anothers or is_sealed else {403}


def outcome(answer):
    return SIGN_IN if answer.location.startswith(reverse("account_login")) else answer.status


def put(requests, answer, who):
    """Where `who` is answered wrongly, and all their answers."""
    wrong, answers = [], {}
    for route, method, state, url in requests:
        request = f"{method} {route.name}" + (f" ({state} round)" if state else "")
        answers[request] = answer(who, method, url)
        got, wanted = outcome(answers[request]), expected(route, method, state, who)
        if got not in wanted:
            wrong.append(f"{request}: {got}, not {' or '.join(map(str, wanted))}")
    return wrong, answers
