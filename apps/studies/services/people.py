"""Invitations and roles. A person stands on one side of a study's blind, for good."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from apps.core import audit, mail
from apps.core.models import User
from apps.studies import selectors
from apps.studies.access import hold, service
from apps.studies.models import Invitation, Member, Post, Study
from apps.studies.roles import SIDE_OF, Permission, Role
from apps.studies.schemas import NewInvitation, Nothing, Roles
from biomarker_science.refusal import Refusal

INVITATION_LIFE = timedelta(days=14)


@dataclass(frozen=True)
class Invited:
    id: UUID
    email: str
    expires_at: datetime
    path: str | None


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _post(data: Roles, by: Member) -> dict[str, Any]:
    if len({SIDE_OF[role] for role in data.roles}) > 1:
        raise Refusal(
            "These roles stand on different sides of the blind. One person may hold clinic roles "
            "(Site, Coordinator, Data manager, Statistician, Monitor), or Repository, or bench "
            "roles (Lab, QC reviewer).",
            field="roles",
        )
    at_site, at_lab = Role.SITE in data.roles, Role.LAB in data.roles
    return {
        "roles": sorted(set(data.roles)),
        "site": selectors.by_name(selectors.sites(by), data.site, "site") if at_site else None,
        "lab": selectors.by_name(selectors.labs(by), data.lab, "lab") if at_lab else None,
    }


def _check_side(member: Member, post: Post) -> None:
    if any(SIDE_OF[role] != member.side for role in post.roles):
        raise Refusal(
            f"{member} is, or has been, on the {member.side} side of this study, and what they "
            "saw there cannot be unseen. These roles need another person.",
            field="roles",
        )
    if member.lab and post.lab and member.lab != post.lab:
        raise Refusal(f"{member} belongs, or has belonged, to {member.lab}.", field="lab")


def described(post: Post) -> dict[str, Any]:
    return {"roles": post.roles, "site": str(post.site or ""), "lab": str(post.lab or "")}


def _send(email: str, path: str) -> bool:
    if not settings.EMAIL_CONFIGURED:
        return False
    days = INVITATION_LIFE.days
    text = f"You are invited to a study. Accept within {days} days:\n\n{settings.PUBLIC_URL}{path}"
    with mail.failure_logged():
        return bool(send_mail("An invitation to Biomarker Portal", text, None, [email]))
    return False


@service(Permission.SET_UP)
def invite(study: Study, data: NewInvitation, *, by: Member) -> Invited:
    """The link goes by e-mail where that works, and otherwise to the coordinator to pass on."""
    if not data.roles:
        raise Refusal("Choose at least one role.", field="roles")
    token = secrets.token_urlsafe(32)
    invitation = Invitation(
        study=study,
        email=data.email,
        token_hash=_hash(token),
        invited_by=by,
        expires_at=timezone.now() + INVITATION_LIFE,
        **_post(data, by),
    )
    if member := selectors.members(by).filter(user__email=data.email).first():
        _check_side(member, invitation)
    invitation.save()
    audit.record("invitation.made", invitation, by=by, new=described(invitation))
    path = reverse("accept-invitation", args=[token])
    sent = _send(data.email, path)
    return Invited(invitation.pk, data.email, invitation.expires_at, None if sent else path)


@service(Permission.SET_UP)
def revoke_invitation(invitation: Invitation, data: Nothing, *, by: Member) -> None:
    audit.record("invitation.revoked", invitation, by=by)
    Invitation.objects.filter(pk=invitation.pk).delete()


def find_invitation(token: str) -> Invitation:
    return get_object_or_404(
        Invitation,
        token_hash=_hash(token),
        expires_at__gt=timezone.now(),
        # Otherwise a coordinator who is removed could come back by a link that they kept.
        invited_by__roles__contains=[Role.COORDINATOR],
    )


@transaction.atomic
def accept_invitation(invitation: Invitation, *, by: User) -> Member:
    hold(invitation.study)
    if by.email != invitation.email:
        raise Refusal(f"This invitation is for {invitation.email}. Sign in with that address.")
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise Refusal("This invitation has been used or revoked.")
    member, _ = Member.objects.get_or_create(
        study=invitation.study,
        user=by,
        defaults={"side": SIDE_OF[invitation.roles[0]], "roles": []},
    )
    _check_side(member, invitation)
    old = described(member)
    member.roles = sorted({*member.roles, *invitation.roles})
    member.site, member.lab = invitation.site or member.site, invitation.lab or member.lab
    member.save()
    audit.record("member.joined", member, by=member, old=old, new=described(member))
    return member


@service(Permission.SET_UP)
def change_roles(member: Member, data: Roles, *, by: Member) -> Member:
    """With no roles left, the person is out of the study at once."""
    hold(member.study)
    member.refresh_from_db()
    wanted = Member(**_post(data, by))
    _check_side(member, wanted)
    old = described(member)
    member.roles, member.site, member.lab = wanted.roles, wanted.site, member.lab or wanted.lab
    member.save()
    if not selectors.members(by).filter(roles__contains=[Role.COORDINATOR]).exists():
        raise Refusal("A study needs a coordinator. Appoint another first.", field="roles")
    if not member.roles:
        Invitation.objects.filter(study=member.study, email=member.user.email).delete()
    audit.record("member.changed", member, by=by, old=old, new=described(member))
    return member
