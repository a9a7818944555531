import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
        ("randomization", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("analyte", models.TextField()),
                ("automatic_status", models.CharField(max_length=20)),
                ("automatic_value", models.FloatField(null=True)),
                ("automatic", models.JSONField()),
                ("status", models.CharField(max_length=20)),
                ("reason", models.TextField(blank=True)),
                ("by_qc_reviewer", models.BooleanField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "aliquot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="randomization.aliquot",
                    ),
                ),
                (
                    "assay_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.assayversion",
                    ),
                ),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "replaces",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replaced_by",
                        to="assays.decision",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="randomization.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("analyte", models.TextField()),
                ("value", models.FloatField()),
                (
                    "aliquot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="randomization.aliquot",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LabSetup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("settings", models.JSONField()),
                (
                    "lab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="randomization.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PendingCalls",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("aliquots", models.JSONField()),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="core.job"
                    ),
                ),
                (
                    "lab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pending_calls",
                        to="randomization.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="QualityModel",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("processing", models.JSONField()),
                ("fitted", models.JSONField(null=True)),
                ("refusal", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "lab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="randomization.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Recall",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Being called"),
                            ("done", "Done"),
                            ("refused", "Refused"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("refusal", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "new_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.assayversion",
                    ),
                ),
                (
                    "old_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.assayversion",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="recalls",
                        to="randomization.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ChangedCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("analyte", models.TextField()),
                ("old_status", models.CharField(blank=True, max_length=20)),
                ("old_value", models.FloatField(null=True)),
                ("new_status", models.CharField(blank=True, max_length=20)),
                ("new_value", models.FloatField(null=True)),
                (
                    "aliquot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="randomization.aliquot",
                    ),
                ),
                (
                    "recall",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="changed_calls",
                        to="assays.recall",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "aliquot_id",
                        "assay_version_id",
                        "analyte",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("analyte", models.TextField()),
                ("value", models.FloatField(null=True)),
                ("qualifier", models.CharField(blank=True, max_length=1)),
                ("status", models.CharField(max_length=20)),
                ("positive", models.BooleanField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("flags", models.TextField(blank=True)),
                (
                    "numbers",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.FloatField(null=True), size=None
                    ),
                ),
                (
                    "aliquot",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="results",
                        to="randomization.aliquot",
                    ),
                ),
                (
                    "assay_version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.assayversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("name", models.TextField()),
                ("plate_map_name", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("active", "In use"),
                            ("rejected", "Controls failed"),
                            ("withdrawn", "Withdrawn"),
                            ("unreadable", "Unreadable"),
                            ("discarded", "Discarded"),
                        ],
                        default="pending",
                        max_length=12,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("layout", models.CharField(blank=True, max_length=100)),
                ("summary", models.JSONField(default=dict)),
                (
                    "controls",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("unproven", "Accepted with a reason"),
                        ],
                        max_length=10,
                    ),
                ),
                ("faults", models.JSONField(default=list)),
                ("checks", models.JSONField(default=list)),
                ("controls_reason", models.TextField(blank=True)),
                ("read_with", models.JSONField(default=dict)),
                (
                    "arrays",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="core.storedfile",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="core.storedfile",
                    ),
                ),
                (
                    "lab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
                (
                    "plate_map",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="core.storedfile",
                    ),
                ),
                (
                    "readings",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="core.storedfile",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="randomization.round",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="ReferenceSpot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("name", models.TextField()),
                ("fault", models.TextField(blank=True)),
                (
                    "assay_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.assayversion",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reference_spots",
                        to="assays.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("degraded", models.BooleanField()),
                ("measures", models.JSONField()),
                ("processing", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "aliquot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="randomization.aliquot",
                    ),
                ),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="assays.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ControlValue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("analyte", models.TextField()),
                ("measure", models.TextField()),
                ("value", models.FloatField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="control_values",
                        to="assays.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("readings", models.JSONField()),
                (
                    "aliquot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="randomization.aliquot",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="assays.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Settlement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("analyte", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("kept", "Kept"),
                            ("overridden", "Overridden"),
                            ("lapsed", "Lapsed"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "aliquot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="settlements",
                        to="randomization.aliquot",
                    ),
                ),
                (
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="settlement",
                        to="assays.decision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredTrace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "aliquot",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="traces",
                        to="randomization.aliquot",
                    ),
                ),
                (
                    "assay_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.assayversion",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="core.storedfile",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("reading", "Being read"),
                            ("review", "Waiting for confirmation"),
                            ("confirmed", "Confirmed"),
                            ("unreadable", "Could not be read"),
                            ("discarded", "Discarded"),
                        ],
                        default="reading",
                        max_length=12,
                    ),
                ),
                ("sheet", models.JSONField(default=list)),
                ("repeated", models.JSONField(default=list)),
                ("passed_over", models.JSONField(default=list)),
                ("confirmed", models.JSONField(null=True)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="core.job",
                    ),
                ),
                (
                    "lab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to="randomization.round",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="assays.upload"
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status", models.F("automatic_status")),
                    models.Q(("reason", ""), _negated=True),
                    _connector="OR",
                ),
                name="override_has_reason",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="decision",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="3d29eecb9b9c2be4247dc9e9be35116f7aa4f54c",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_41972",
                    table="assays_decision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="decision",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="c901e2915e92acab75592441ded46b81687bf68e",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_475e3",
                    table="assays_decision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="227cfbb2786a9e3419221f24b39d4c1f1bf31612",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_b971b",
                    table="assays_entry",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="cda4cc1833363363cef98b0dba1d23684d58d1cb",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_01ec7",
                    table="assays_entry",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="labsetup",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("lab"), name="lab_setup_once"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="labsetup",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="17a1b79c20d9772f13094d55cb595bb6a1908b96",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_4e60f",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_labsetup",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="labsetup",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="aaba580b9acca1243ce995cd60150e53ec542d7b",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_80b22",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_labsetup",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="labsetup",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="c77b7516d7721174897f5dc92f6240ddd20a08b8",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_0b078",
                    table="assays_labsetup",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="qualitymodel",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("lab"), models.F("number"), name="quality_model_once"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="qualitymodel",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="5ea1b2ebff64f0e61bbd2bbf4c45075fea4f0a22",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_06aec",
                    table="assays_qualitymodel",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="qualitymodel",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="e3c01ad853ea64d4a256ebcc304ab9940cb9c106",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_4e8bd",
                    table="assays_qualitymodel",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="recall",
            constraint=models.UniqueConstraint(
                models.F("round"), condition=models.Q(("state", "pending")), name="one_recall"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="recall",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="ccddf536c227211d6b07b7218cc70f4af4d0baa4",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_1a398",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_recall",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="recall",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="12eb7b2ed65d6772875c502cbd9435bb7e906f4a",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_c43a2",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_recall",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="recall",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="ccde167c23918e8ec205dbcb7e8c37579aac62fc",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_a1f7a",
                    table="assays_recall",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="changedcall",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="8b91a6e4f3e5e1b068ef2cdf6ec978b4f517f86f",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_8febf",
                    table="assays_changedcall",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="changedcall",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="f64d464c31939e5d078b65b2a5064dfe48e10615",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_8293d",
                    table="assays_changedcall",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("flags", ""), _negated=True),
                fields=["assay_version", "aliquot", "analyte"],
                name="results_flagged",
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("status__in", ["incomplete", "failed", "qns", "mismatch"])),
                fields=["assay_version", "aliquot", "analyte"],
                name="results_unfit",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)\n                FROM (SELECT DISTINCT aliquot_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="f74f8c49057271cec7db8ba39809208deb91904f",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_22def",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_result",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)\n                FROM (SELECT DISTINCT aliquot_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="8b958e6ac17c46ef65759c0639367a1263dbbffb",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_983e7",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_result",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="224c3829f574d3437acc433c032d9e3218dc46de",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_21b93",
                    table="assays_result",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="referencespot",
            constraint=models.UniqueConstraint(
                models.F("run"), models.F("position"), name="reference_spot_once"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="referencespot",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM assays_run WHERE id = owners.run_id)\n                FROM (SELECT DISTINCT run_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="67b44720faef9fa1ae4cd64a79fadb7fcdb65edc",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_b3e3d",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_referencespot",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="referencespot",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM assays_run WHERE id = owners.run_id)\n                FROM (SELECT DISTINCT run_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="7312bd32e491f3e644fc06cc42c37fb8e75a4386",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_33368",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_referencespot",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="referencespot",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="b4be94d34ccf669f3edb045b936370946453843e",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_8c74e",
                    table="assays_referencespot",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rating",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="fb3aa71ebe324a4ca46d1675aa290f421c00025c",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_d02f7",
                    table="assays_rating",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rating",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="0097e44b05c99f8e5a72e091259864efe879853d",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_d800f",
                    table="assays_rating",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="controlvalue",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM assays_run WHERE id = owners.run_id)\n                FROM (SELECT DISTINCT run_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="7eea3ceebb9e7b6811f973d5bae0367768e0bfa3",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_c4617",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_controlvalue",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="controlvalue",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM assays_run WHERE id = owners.run_id)\n                FROM (SELECT DISTINCT run_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="f364bfa43a9ee418af7b9f82eaf7663fa0745c1a",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_54ccd",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_controlvalue",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="controlvalue",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="e08fd53e98665e55a792fc2772147e09a167c54f",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_1a3af",
                    table="assays_controlvalue",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="assignment",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="923903cfaecfb3e1ba6c2a191a53cb970aa9a2ca",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_beab9",
                    table="assays_assignment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="assignment",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="0021916dfe8e07a3d54192013e533a4e65127e61",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_2c884",
                    table="assays_assignment",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="settlement",
            constraint=models.UniqueConstraint(
                models.F("aliquot"), models.F("analyte"), name="settled_once"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="settlement",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)\n                FROM (SELECT DISTINCT aliquot_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="c83d02ffa8a1d9f4dc45330ed4a3ae48d8302e1b",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_d9498",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_settlement",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="settlement",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)\n                FROM (SELECT DISTINCT aliquot_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="36446aa1a9bf2e0bd8d61aebcb968dd1b7fb418e",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_957d5",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_settlement",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="settlement",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="c461a04db20373276934d17eab41f51f6590c75f",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_85eb3",
                    table="assays_settlement",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="storedtrace",
            constraint=models.UniqueConstraint(
                models.F("aliquot"), models.F("assay_version"), name="trace_once"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="storedtrace",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)\n                FROM (SELECT DISTINCT aliquot_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="d54ec8f8a3a22d0b0166e52a9741520983b5e937",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_62159",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_storedtrace",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="storedtrace",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)\n                FROM (SELECT DISTINCT aliquot_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="0a943710af9097e0520ca4fefc422703c6a98afb",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_563c5",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_storedtrace",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="storedtrace",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="8167cae72200fb3427d18e18c0087d4df7d0d80a",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_4f3cd",
                    table="assays_storedtrace",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="upload",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="f9e4e32fbf73c83fbcf1c50a691e6504bb6ab86f",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_a1f71",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_upload",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="upload",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="93fe8fcb6cf592d3ba4ba76ce41327e3ff867c15",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_562e7",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_upload",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="upload",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="d6606d59d2c4fa1f18e6dbaff4b4c38f2dba03e1",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_28aee",
                    table="assays_upload",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                models.F("round"),
                models.F("lab"),
                models.F("file"),
                condition=models.Q(("state__in", ["pending", "active", "rejected"])),
                name="same_bytes_once",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="run",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="cc5054e29bdb7ac86dc2f59dcaf002455f4c3ea1",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_cddac",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_run",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="run",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="11a1a251d16374a49c0f69d2e5f63d87b52962b7",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_dfb1d",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="assays_run",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="run",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="ecf88ab7e2209bd2b975bf53c354038f735bb50e",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_4a734",
                    table="assays_run",
                    when="BEFORE",
                ),
            ),
        ),
    ]
