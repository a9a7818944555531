import uuid

import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("extra", models.JSONField(default=dict)),
                ("code", models.CharField(max_length=60)),
                ("sex", models.CharField(blank=True, max_length=10)),
                ("age", models.FloatField(null=True)),
                ("enrolled_on", models.DateField(null=True)),
                ("withdrawn_on", models.DateField(null=True)),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participants",
                        to="studies.cohort",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participants",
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
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("extra", models.JSONField(default=dict)),
                ("name", models.CharField(max_length=60)),
                ("date", models.DateField(null=True)),
                ("stage", models.CharField(blank=True, max_length=100)),
                ("grade", models.CharField(blank=True, max_length=100)),
                ("cytology", models.CharField(blank=True, max_length=20)),
                (
                    "outcome",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="visits",
                        to="studies.outcomegroup",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="visits",
                        to="specimens.participant",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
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
        migrations.CreateModel(
            name="Specimen",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("extra", models.JSONField(default=dict)),
                ("barcode", models.CharField(max_length=60)),
                ("type", models.CharField(max_length=100)),
                ("collected_at", models.DateTimeField(null=True)),
                ("frozen_at", models.DateTimeField(null=True)),
                ("storage_celsius", models.FloatField(null=True)),
                ("freeze_thaws", models.PositiveSmallIntegerField(null=True)),
                ("volume_ml", models.FloatField(null=True)),
                ("reserved_ml", models.FloatField(default=0)),
                ("in_round", models.BooleanField(default=False)),
                (
                    "site",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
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
                (
                    "visit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="specimens",
                        to="specimens.visit",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(fields=["study", "updated_at", "id"], name="participant_changes"),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                fields=["site", "updated_at", "id"], name="participant_site_changes"
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["extra"], name="participant_own_fields", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(fields=["study", "code"], name="participants_in_order"),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(fields=["site", "code"], name="participants_of_site"),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper("code"), name="gin_trgm_ops"
                ),
                name="participant_search",
            ),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                condition=models.Q(("withdrawn_on__isnull", False)),
                fields=["study"],
                name="withdrawn",
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("code"),
                models.F("study"),
                name="participant_code",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="participant",
            trigger=pgtrigger.compiler.Trigger(
                name="reaches_visits_and_specimens",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."site_id" IS DISTINCT FROM (NEW."site_id") OR OLD."withdrawn_on" IS DISTINCT FROM (NEW."withdrawn_on"))',
                    func="\n                    UPDATE specimens_visit SET site_id = NEW.site_id, updated_at = NEW.updated_at\n                    WHERE participant_id = NEW.id;\n                    UPDATE specimens_specimen s\n                    SET site_id = NEW.site_id, updated_at = NEW.updated_at\n                    FROM specimens_visit v WHERE v.id = s.visit_id AND v.participant_id = NEW.id;\n                    RETURN NULL;\n                ",
                    hash="f4b0df9a230e7634a29b314180f3bacb3ee58002",
                    operation="UPDATE",
                    pgid="pgtrigger_reaches_visits_and_specimens_40ac0",
                    table="specimens_participant",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(fields=["study", "updated_at", "id"], name="visit_changes"),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(fields=["site", "updated_at", "id"], name="visit_site_changes"),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["extra"], name="visit_own_fields", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(
                models.F("study"),
                django.db.models.functions.text.Lower("name"),
                name="visits_by_name",
            ),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(
                models.F("study"),
                django.db.models.functions.text.Lower("cytology"),
                name="visits_by_cytology",
            ),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper("name"), name="gin_trgm_ops"
                ),
                name="visit_search",
            ),
        ),
        migrations.AddConstraint(
            model_name="visit",
            constraint=models.UniqueConstraint(
                models.F("participant"),
                django.db.models.functions.text.Lower("name"),
                name="visit_name",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="visit",
            trigger=pgtrigger.compiler.Trigger(
                name="site_of_participant",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n                    SELECT site_id INTO NEW.site_id FROM specimens_participant\n                    WHERE id = NEW.participant_id;\n                    RETURN NEW;\n                ",
                    hash="ed6926702a55507539caa39e6c7fc91b7f2b1fda",
                    operation='INSERT OR UPDATE OF "participant_id", "site_id"',
                    pgid="pgtrigger_site_of_participant_a176d",
                    table="specimens_visit",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="specimen",
            index=models.Index(fields=["study", "updated_at", "id"], name="specimen_changes"),
        ),
        migrations.AddIndex(
            model_name="specimen",
            index=models.Index(fields=["site", "updated_at", "id"], name="specimen_site_changes"),
        ),
        migrations.AddIndex(
            model_name="specimen",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["extra"], name="specimen_own_fields", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="specimen",
            index=models.Index(fields=["study", "barcode"], name="specimens_in_order"),
        ),
        migrations.AddIndex(
            model_name="specimen",
            index=models.Index(fields=["site", "barcode"], name="specimens_of_site"),
        ),
        migrations.AddIndex(
            model_name="specimen",
            index=models.Index(
                models.F("study"),
                django.db.models.functions.text.Lower("type"),
                models.F("barcode"),
                name="specimens_of_type",
            ),
        ),
        migrations.AddIndex(
            model_name="specimen",
            index=models.Index(fields=["study", "in_round", "barcode"], name="specimens_in_rounds"),
        ),
        migrations.AddIndex(
            model_name="specimen",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper("barcode"), name="gin_trgm_ops"
                ),
                name="specimen_search",
            ),
        ),
        migrations.AddConstraint(
            model_name="specimen",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("barcode"),
                models.F("study"),
                name="specimen_barcode",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="specimen",
            trigger=pgtrigger.compiler.Trigger(
                name="site_of_participant",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n                    SELECT p.site_id INTO NEW.site_id FROM specimens_visit v\n                    JOIN specimens_participant p ON p.id = v.participant_id\n                    WHERE v.id = NEW.visit_id;\n                    RETURN NEW;\n                ",
                    hash="23b03ed08a322692688dbb3b306eb42931216d29",
                    operation='INSERT OR UPDATE OF "visit_id", "site_id"',
                    pgid="pgtrigger_site_of_participant_7f658",
                    table="specimens_specimen",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="specimen",
            trigger=pgtrigger.compiler.Trigger(
                name="keyed_by_barcode",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.in_round AND OLD.barcode <> NEW.barcode)",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update of \"barcode\" rows from % table', TG_TABLE_NAME;",
                    hash="15209ad238ac41137b259fe5b3c795d02b5baf05",
                    operation='UPDATE OF "barcode"',
                    pgid="pgtrigger_keyed_by_barcode_c925d",
                    table="specimens_specimen",
                    when="BEFORE",
                ),
            ),
        ),
    ]
