import uuid

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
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
            index=models.Index(fields=["study", "code"], name="participants_in_order"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                models.F("study"),
                django.db.models.functions.text.Lower("code"),
                name="participant_code",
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
        migrations.AddIndex(
            model_name="specimen",
            index=models.Index(fields=["study", "barcode"], name="specimens_in_order"),
        ),
        migrations.AddConstraint(
            model_name="specimen",
            constraint=models.UniqueConstraint(
                models.F("study"),
                django.db.models.functions.text.Lower("barcode"),
                name="specimen_barcode",
            ),
        ),
    ]
