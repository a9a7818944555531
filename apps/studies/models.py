from functools import cached_property
from typing import Any

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import PermissionDenied
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from apps.core.models import Record, User, append_only
from apps.studies.roles import CENTER, GRANTED_TO, ROLES_OF, Permission, Role, Side
from biomarker_science.assay_kind import AssayKind, Method
from biomarker_science.kinds import KINDS


class Study(Record):
    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    simulated = models.BooleanField(default=False)
    # Whom to credit for data that came from elsewhere.
    source = models.CharField(max_length=300, blank=True)
    smallest_wave_group = models.PositiveSmallIntegerField(default=5)
    require_qualification = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class StudyRecord(Record):
    """A row that is kept through a register: by form, import or API."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="%(class)s_set")
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Named(StudyRecord):
    name = models.CharField(max_length=100)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint("study", Lower("name"), name="%(class)s_name")]

    def __str__(self) -> str:
        return self.name


class Site(Named):
    target = models.PositiveIntegerField(null=True)
    description = models.CharField(max_length=100, blank=True)


class Lab(Named):
    class Kind(models.TextChoices):
        TESTING = "testing"
        QC = "qc", "QC"

    kind = models.CharField(max_length=10, choices=Kind)
    description = models.CharField(max_length=100, blank=True)


class OutcomeGroup(Named):
    class Kind(models.TextChoices):
        CASE = "case"
        CONTROL = "control"
        OTHER = "other"

    kind = models.CharField(max_length=10, choices=Kind)
    target = models.PositiveIntegerField(null=True)


class Cohort(Named):
    class Design(models.TextChoices):
        CASE_CONTROL = "case_control"
        CONSECUTIVE = "consecutive"

    design = models.CharField(max_length=20, choices=Design)


class StudyField(Named):
    """A typed column that the study adds to its participants, visits or specimens."""

    table = models.CharField(max_length=20)
    label = models.CharField(max_length=100, blank=True)
    type = models.CharField(max_length=10)
    choices = models.TextField(blank=True)


class Assay(Named):
    kind = models.CharField(max_length=20)

    @property
    def method(self) -> AssayKind:
        return KINDS[self.kind]

    @property
    def latest(self) -> "AssayVersion":
        return self.versions.latest("number")


class AssayVersion(Record):
    assay = models.ForeignKey(Assay, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    settings = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("assay", "number", name="assay_version_number")]
        triggers = append_only()

    def __str__(self) -> str:
        return f"{self.assay}, version {self.number}"

    @cached_property
    def rules(self) -> Any:
        return self.assay.method.settings.model_validate(self.settings)

    @property
    def all_settings(self) -> dict[str, Any]:
        """Those stored, with the default of any that a later release has added."""
        return self.rules.model_dump(mode="json")

    @cached_property
    def method(self) -> Method:
        return self.assay.method.using(self.rules)

    @property
    def lack(self) -> str:
        """What it needs before a round can use it, if anything."""
        return self.method.unready(self.rules)

    @property
    def advice(self) -> str:
        return self.method.advice(self.rules)


class Post(Record):
    """Roles in a study, with the site or lab that they are held at."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="%(class)s_set")
    roles = ArrayField(models.CharField(max_length=20, choices=Role))
    site = models.ForeignKey(Site, models.PROTECT, null=True, related_name="+")
    lab = models.ForeignKey(Lab, models.PROTECT, null=True, related_name="+")

    class Meta:
        abstract = True

    @property
    def role_names(self) -> str:
        return ", ".join(role.label for role in Role if role in self.roles)


class Member(Post):
    """A person in a study. Removal empties `roles`; the row stays, to keep their side for good."""

    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    side = models.CharField(max_length=10, choices=Side)

    class Meta:
        constraints = [
            models.UniqueConstraint("study", "user", name="member_once"),
            *(
                models.CheckConstraint(
                    name=f"member_roles_of_{side}",
                    condition=~Q(side=side.value)
                    | Q(roles__contained_by=sorted(role.value for role in roles)),
                )
                for side, roles in ROLES_OF.items()
            ),
            models.CheckConstraint(
                name="lab_role_has_lab",
                condition=~Q(roles__contains=["lab"]) | Q(lab__isnull=False),
            ),
            models.CheckConstraint(
                name="site_role_has_site",
                condition=~Q(roles__contains=["site"]) | Q(site__isnull=False),
            ),
        ]
        triggers = [
            pgtrigger.Protect(name="member_stays", operation=pgtrigger.Delete),
            pgtrigger.ReadOnly(name="one_side", fields=["side", "study", "user"]),
            pgtrigger.Protect(
                name="one_lab",
                operation=pgtrigger.Update,
                condition=pgtrigger.Condition(
                    "OLD.lab_id IS NOT NULL AND OLD.lab_id IS DISTINCT FROM NEW.lab_id"
                ),
            ),
        ]

    def __str__(self) -> str:
        return self.user.email

    @property
    def at_center(self) -> bool:
        return not CENTER.isdisjoint(self.roles)

    def has(self, role: Role) -> bool:
        return role in self.roles

    def can(self, permission: Permission) -> bool:
        return not GRANTED_TO[permission].isdisjoint(self.roles)

    def require(self, permission: Permission) -> None:
        if not self.can(permission):
            needed = " or ".join(role.label for role in Role if role in GRANTED_TO[permission])
            raise PermissionDenied(f"This needs the role {needed}. You hold: {self.role_names}.")


class Invitation(Post):
    """Open until it is accepted, revoked or expired. Only the hash of its link is kept."""

    email = models.EmailField()
    token_hash = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.email
