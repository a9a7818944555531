import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Lab",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(choices=[("testing", "Testing"), ("qc", "QC")], max_length=10),
                ),
                ("description", models.CharField(blank=True, max_length=100)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=100)),
                ("target", models.PositiveIntegerField(null=True)),
                ("description", models.CharField(blank=True, max_length=100)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("description", models.TextField(blank=True)),
                ("simulated", models.BooleanField(default=False)),
                ("source", models.CharField(blank=True, max_length=300)),
                ("smallest_wave_group", models.PositiveSmallIntegerField(default=5)),
                ("require_qualification", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "roles",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("site", "Site"),
                                ("coordinator", "Coordinator"),
                                ("data_manager", "Data manager"),
                                ("statistician", "Statistician"),
                                ("monitor", "Monitor"),
                                ("repository", "Repository"),
                                ("lab", "Lab"),
                                ("qc_reviewer", "QC reviewer"),
                            ],
                            max_length=20,
                        ),
                        size=None,
                    ),
                ),
                (
                    "side",
                    models.CharField(
                        choices=[("clinic", "Clinic"), ("key", "Key"), ("bench", "Bench")],
                        max_length=10,
                    ),
                ),
                (
                    "lab",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.site",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)s_set",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="site",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="%(class)s_set",
                to="studies.study",
            ),
        ),
        migrations.CreateModel(
            name="OutcomeGroup",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[("case", "Case"), ("control", "Control"), ("other", "Other")],
                        max_length=10,
                    ),
                ),
                ("target", models.PositiveIntegerField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)s_set",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="lab",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="%(class)s_set",
                to="studies.study",
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "roles",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("site", "Site"),
                                ("coordinator", "Coordinator"),
                                ("data_manager", "Data manager"),
                                ("statistician", "Statistician"),
                                ("monitor", "Monitor"),
                                ("repository", "Repository"),
                                ("lab", "Lab"),
                                ("qc_reviewer", "QC reviewer"),
                            ],
                            max_length=20,
                        ),
                        size=None,
                    ),
                ),
                ("email", models.EmailField(max_length=254)),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "lab",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
                (
                    "invited_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.site",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)s_set",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Cohort",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=100)),
                (
                    "design",
                    models.CharField(
                        choices=[("case_control", "Case Control"), ("consecutive", "Consecutive")],
                        max_length=20,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)s_set",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Assay",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=100)),
                ("kind", models.CharField(max_length=20)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)s_set",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StudyField",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=100)),
                ("table", models.CharField(max_length=20)),
                ("label", models.CharField(blank=True, max_length=100)),
                ("type", models.CharField(max_length=10)),
                ("choices", models.TextField(blank=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)s_set",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AssayVersion",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("settings", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assay",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="studies.assay",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("assay"), models.F("number"), name="assay_version_number"
                    )
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="assayversion",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="461ef2be905d7fc8cb3a3c5c9284ea0445b2330a",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_1ea78",
                    table="studies_assayversion",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="assayversion",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="3be1ffad6b9136a03c9a90a50191c9a9ecf3377e",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_0ab29",
                    table="studies_assayversion",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="site",
            constraint=models.UniqueConstraint(
                models.F("study"), django.db.models.functions.text.Lower("name"), name="site_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="outcomegroup",
            constraint=models.UniqueConstraint(
                models.F("study"),
                django.db.models.functions.text.Lower("name"),
                name="outcomegroup_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("user"), name="member_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("side", "clinic"), _negated=True),
                    (
                        "roles__contained_by",
                        ["coordinator", "data_manager", "monitor", "site", "statistician"],
                    ),
                    _connector="OR",
                ),
                name="member_roles_of_clinic",
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("side", "key"), _negated=True),
                    ("roles__contained_by", ["repository"]),
                    _connector="OR",
                ),
                name="member_roles_of_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("side", "bench"), _negated=True),
                    ("roles__contained_by", ["lab", "qc_reviewer"]),
                    _connector="OR",
                ),
                name="member_roles_of_bench",
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("roles__contains", ["lab"]), _negated=True),
                    ("lab__isnull", False),
                    _connector="OR",
                ),
                name="lab_role_has_lab",
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("roles__contains", ["site"]), _negated=True),
                    ("site__isnull", False),
                    _connector="OR",
                ),
                name="site_role_has_site",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="member",
            trigger=pgtrigger.compiler.Trigger(
                name="member_stays",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;",
                    hash="27b91d531e03366ef726996f61fe653faee1425a",
                    operation="DELETE",
                    pgid="pgtrigger_member_stays_ddc66",
                    table="studies_member",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="member",
            trigger=pgtrigger.compiler.Trigger(
                name="one_side",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."side" IS DISTINCT FROM (NEW."side") OR OLD."study_id" IS DISTINCT FROM (NEW."study_id") OR OLD."user_id" IS DISTINCT FROM (NEW."user_id"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="ec59097af5ab1862155ebe5188bbb1f11dd19bcf",
                    operation="UPDATE",
                    pgid="pgtrigger_one_side_ef89e",
                    table="studies_member",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="member",
            trigger=pgtrigger.compiler.Trigger(
                name="one_lab",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.lab_id IS NOT NULL AND OLD.lab_id IS DISTINCT FROM NEW.lab_id)",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="7a6d452c2cd9a5fcfa24c404d6067eeb9f6823a7",
                    operation="UPDATE",
                    pgid="pgtrigger_one_lab_0b7f2",
                    table="studies_member",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="lab",
            constraint=models.UniqueConstraint(
                models.F("study"), django.db.models.functions.text.Lower("name"), name="lab_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="cohort",
            constraint=models.UniqueConstraint(
                models.F("study"), django.db.models.functions.text.Lower("name"), name="cohort_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="assay",
            constraint=models.UniqueConstraint(
                models.F("study"), django.db.models.functions.text.Lower("name"), name="assay_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="studyfield",
            constraint=models.UniqueConstraint(
                models.F("study"),
                django.db.models.functions.text.Lower("name"),
                name="studyfield_name",
            ),
        ),
    ]
