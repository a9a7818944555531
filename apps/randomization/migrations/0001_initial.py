import uuid

import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.datetime
import django.db.models.functions.text
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("specimens", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Disposal",
            fields=[
                (
                    "specimen",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="specimens.specimen",
                    ),
                ),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
        ),
        migrations.CreateModel(
            name="Draw",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("volume_ml", models.FloatField()),
                ("thawed", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Inclusion",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tube",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("suffix", models.CharField(blank=True, max_length=4)),
                ("label", models.CharField(max_length=14, unique=True)),
                ("type", models.CharField(max_length=100)),
                ("place", models.CharField(blank=True, max_length=8)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("aliquoted", "Aliquoted"),
                            ("shipped", "Shipped"),
                            ("received", "Received"),
                            ("thawed", "Received thawed"),
                            ("damaged", "Received damaged"),
                            ("missing", "Missing"),
                        ],
                        default="planned",
                        max_length=10,
                    ),
                ),
                ("volume_ml", models.FloatField(null=True)),
                ("received_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Qualification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("samples", models.PositiveIntegerField()),
                ("concordant", models.PositiveIntegerField()),
                ("passed", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("blinded", "Blinded"),
                            ("locked", "Locked"),
                            ("unblinded", "Unblinded"),
                            ("open", "Open"),
                        ],
                        max_length=10,
                    ),
                ),
                ("pass_mark", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Selected",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("group", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Selection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("settings", models.JSONField()),
                ("report", models.JSONField()),
                ("design_check", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Shipment",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("carrier", models.CharField(blank=True, max_length=100)),
                ("shipped_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Wave",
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
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("layout", models.CharField(max_length=20)),
                ("controls", models.JSONField(default=dict)),
                (
                    "lab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Aliquot",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("code", models.CharField(max_length=9, unique=True)),
                ("position", models.PositiveIntegerField()),
                ("replacement_reason", models.TextField(blank=True)),
                ("is_retired", models.BooleanField(default=False)),
                (
                    "lab",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.lab",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="aliquots",
                        to="randomization.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CustodyEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("event", models.CharField(max_length=20)),
                ("detail", models.TextField(blank=True)),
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
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="disposal",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="cd838d5f04a07e51fd14ddac80364e034d4942e4",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_5e92e",
                    table="randomization_disposal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="disposal",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="05b5e3fe76c5871773ff6f4bee2fa56b383b6531",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_a9f75",
                    table="randomization_disposal",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="draw",
            name="specimen",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="specimens.specimen",
            ),
        ),
        migrations.AddField(
            model_name="inclusion",
            name="specimen",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="specimens.specimen",
            ),
        ),
        migrations.AddField(
            model_name="inclusion",
            name="visit",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="specimens.visit"
            ),
        ),
        migrations.CreateModel(
            name="KeyEntry",
            fields=[
                (
                    "tube",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="randomization.tube",
                    ),
                ),
                ("replicate", models.PositiveSmallIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="KitTube",
            fields=[
                (
                    "tube",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="randomization.tube",
                    ),
                ),
                ("barcode", models.CharField(max_length=60, unique=True)),
            ],
        ),
        migrations.AddField(
            model_name="tube",
            name="aliquot",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="tubes",
                to="randomization.aliquot",
            ),
        ),
        migrations.AddField(
            model_name="custodyevent",
            name="tube",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="randomization.tube",
            ),
        ),
        migrations.AddField(
            model_name="qualification",
            name="lab",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="studies.lab"
            ),
        ),
        migrations.CreateModel(
            name="RoundSeed",
            fields=[
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="randomization.round",
                    ),
                ),
                ("seed", models.CharField(max_length=40)),
            ],
        ),
        migrations.AddField(
            model_name="round",
            name="assay_version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="studies.assayversion",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="cohort",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="studies.cohort"
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="rounds",
                to="studies.study",
            ),
        ),
        migrations.AddField(
            model_name="qualification",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="qualifications",
                to="randomization.round",
            ),
        ),
        migrations.AddField(
            model_name="inclusion",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="inclusions",
                to="randomization.round",
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="batches",
                to="randomization.round",
            ),
        ),
        migrations.AddField(
            model_name="aliquot",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="aliquots",
                to="randomization.round",
            ),
        ),
        migrations.AddField(
            model_name="selected",
            name="specimen",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="specimens.specimen",
            ),
        ),
        migrations.AddField(
            model_name="selected",
            name="visit",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="specimens.visit"
            ),
        ),
        migrations.AddField(
            model_name="selection",
            name="cohort",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="studies.cohort"
            ),
        ),
        migrations.AddField(
            model_name="selection",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="selections",
                to="studies.study",
            ),
        ),
        migrations.AddField(
            model_name="selection",
            name="visits",
            field=models.ManyToManyField(
                related_name="+", through="randomization.Selected", to="specimens.visit"
            ),
        ),
        migrations.AddField(
            model_name="selected",
            name="selection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="selected",
                to="randomization.selection",
            ),
        ),
        migrations.AddField(
            model_name="tube",
            name="shipment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="tubes",
                to="randomization.shipment",
            ),
        ),
        migrations.AddField(
            model_name="shipment",
            name="lab",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="studies.lab"
            ),
        ),
        migrations.AddField(
            model_name="shipment",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="shipments",
                to="randomization.round",
            ),
        ),
        migrations.CreateModel(
            name="WaveSeed",
            fields=[
                (
                    "wave",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="randomization.wave",
                    ),
                ),
                ("seed", models.CharField(max_length=40)),
            ],
        ),
        migrations.AddField(
            model_name="wave",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="waves",
                to="randomization.round",
            ),
        ),
        migrations.AddField(
            model_name="inclusion",
            name="wave",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="inclusions",
                to="randomization.wave",
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="wave",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="batches",
                to="randomization.wave",
            ),
        ),
        migrations.AddField(
            model_name="aliquot",
            name="wave",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="aliquots",
                to="randomization.wave",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="draw",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="ba45cdec45ec8d3091911fc4eb062eb970e3198d",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_83716",
                    table="randomization_draw",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="draw",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="cc288d28da045920c9f178af2826a3da4d998cf7",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_62e42",
                    table="randomization_draw",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="keyentry",
            name="inclusion",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="randomization.inclusion",
            ),
        ),
        migrations.AddField(
            model_name="keyentry",
            name="specimen",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="specimens.specimen",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="kittube",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="25bc3a9e93ad8a0317c6a2380fb989e40f32a2c7",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_1cdb8",
                    table="randomization_kittube",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="kittube",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="efc5c5112e943cafe00608d56757c66458114ba4",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_f1f41",
                    table="randomization_kittube",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="custodyevent",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="b239ceb5d63796fcd2be1183f09726af05353d55",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_7fa60",
                    table="randomization_custodyevent",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="custodyevent",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="38b41ba8032a610fc4f215aa003a8839ec7b6e56",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_fa376",
                    table="randomization_custodyevent",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="roundseed",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="e4641ca5b894cd5d1973bbc91491d3c749279393",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_23585",
                    table="randomization_roundseed",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="roundseed",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="32bb7730aa32d4d268c2a751eef5a798fe5a463a",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_1a132",
                    table="randomization_roundseed",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                models.F("study"), django.db.models.functions.text.Lower("name"), name="round_name"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="round",
            trigger=pgtrigger.compiler.Trigger(
                name="never_back",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE _is_valid_transition BOOLEAN;",
                    func='SELECT CONCAT(OLD."state", \':\', NEW."state") = ANY(\'{blinded:locked,locked:unblinded}\'::text[]) INTO _is_valid_transition; IF (_is_valid_transition IS FALSE AND OLD."state" IS DISTINCT FROM NEW."state") THEN RAISE EXCEPTION \'pgtrigger: Invalid transition of field "state" from "%" to "%" on table %\', OLD."state", NEW."state", TG_TABLE_NAME; ELSE RETURN NEW; END IF;',
                    hash="3562b48afd2b4938c9799bcb754b2a8d1b1dc9dd",
                    operation="UPDATE",
                    pgid="pgtrigger_never_back_1189e",
                    table="randomization_round",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="round",
            trigger=pgtrigger.compiler.Trigger(
                name="final_once_locked",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.state IN ('locked', 'unblinded') AND (OLD.study_id, OLD.assay_version_id, OLD.cohort_id, OLD.pass_mark) IS DISTINCT FROM (NEW.study_id, NEW.assay_version_id, NEW.cohort_id, NEW.pass_mark))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="54aecc77de28731d536c533b7833ca76568d4117",
                    operation="UPDATE",
                    pgid="pgtrigger_final_once_locked_afaba",
                    table="randomization_round",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="round",
            trigger=pgtrigger.compiler.Trigger(
                name="round_stays",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;",
                    hash="699d15c52d1f6dd0d065825a50832633b9714303",
                    operation="DELETE",
                    pgid="pgtrigger_round_stays_9c4bb",
                    table="randomization_round",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="round",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="adf64adc2ed5d4c7b53b8c54976217742b9f0952",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_4f476",
                    table="randomization_round",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="qualification",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("lab"), name="qualification_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="selection",
            constraint=models.UniqueConstraint(
                models.F("study"),
                django.db.models.functions.text.Lower("name"),
                name="selection_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="selected",
            constraint=models.UniqueConstraint(
                models.F("selection"), models.F("visit"), name="visit_selected_once"
            ),
        ),
        migrations.AddIndex(
            model_name="tube",
            index=models.Index(
                django.db.models.functions.text.Lower("label"), name="tube_by_label"
            ),
        ),
        migrations.AddIndex(
            model_name="tube",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper("label"), name="gin_trgm_ops"
                ),
                name="tube_search",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="tube",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)\n                FROM (SELECT DISTINCT aliquot_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="e82300b7e0753d36dbc1dca7198f93f87945c29f",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_88677",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_tube",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="tube",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT (SELECT round_id FROM randomization_aliquot WHERE id = owners.aliquot_id)\n                FROM (SELECT DISTINCT aliquot_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="255c68be4a5b29757427c25d1c7659db63992949",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_49025",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_tube",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="tube",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="0b84163440fd44f38e623b1a261afb90a3c8bf99",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_7ce84",
                    table="randomization_tube",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="shipment",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("lab"), models.F("number"), name="shipment_number"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="shipment",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="c471eff6392a222a263392fc1462f6afe29d964e",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_cd553",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_shipment",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="shipment",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="bb306dfebf449b9689b5756aec33b3ebdc28e9b2",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_1d753",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_shipment",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="shipment",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="a72484f22c0413bca38c6cafef9499c1dc3156b7",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_ae223",
                    table="randomization_shipment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="waveseed",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="a8901360b3be077132821de1ffe3661eebf60771",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_ede1a",
                    table="randomization_waveseed",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="waveseed",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="e1d2fc69d55e5ae239d91bfc026a0be937e4df13",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_b578c",
                    table="randomization_waveseed",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="wave",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("number"), name="wave_number"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="wave",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="34aa2b13a7366c102d788249f00d2cf2ce7ab1ac",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_3f883",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_wave",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="wave",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="68f2a58415d01048c826704d69abce1ff5e5fda9",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_1b230",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_wave",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="wave",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="6b51a48f5d10d43d1224a3af20df380c8b7f5f2f",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_9a88f",
                    table="randomization_wave",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="inclusion",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("visit"), name="visit_once_a_round"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="inclusion",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="0f7af8434e83fc7f036592eb66ea82a15b8f1718",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_45b2e",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_inclusion",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="inclusion",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="7c95fb10b2c8a9890d3019befe686c709a1e7a0a",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_a8d1b",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_inclusion",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="inclusion",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="3b0320d9806b3c2541a681bcd48413ab992e4639",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_30dfa",
                    table="randomization_inclusion",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("lab"), models.F("number"), name="batch_number"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batch",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="20baa1b43e7d9ad9e23223e6c9e444d3a145a71a",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_214d4",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_batch",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batch",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="5397adbac0cc94ef8e634ab5c9bd28ff38c70023",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_795c0",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_batch",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="batch",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="624e3fbc0dbbab0e47ba08b460f10cabb3213e59",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_ff7ed",
                    table="randomization_batch",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="aliquot",
            index=models.Index(fields=["round", "code"], name="codes_in_order"),
        ),
        migrations.AddIndex(
            model_name="aliquot",
            index=models.Index(
                django.db.models.functions.text.Lower("code"), name="aliquot_by_code"
            ),
        ),
        migrations.AddIndex(
            model_name="aliquot",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper("code"), name="gin_trgm_ops"
                ),
                name="aliquot_search",
            ),
        ),
        migrations.AddIndex(
            model_name="aliquot",
            index=models.Index(
                condition=models.Q(("replacement_reason", ""), _negated=True),
                fields=["round"],
                name="to_replace",
            ),
        ),
        migrations.AddConstraint(
            model_name="aliquot",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("position"), models.F("lab"), name="run_order"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="aliquot",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="bcef6060a3f61a01c0d917f4e8a806cf4eb191cc",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_locked_update_44169",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_aliquot",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="aliquot",
            trigger=pgtrigger.compiler.Trigger(
                name="locked_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE is_locked boolean;",
                    func="\n        EXECUTE 'SELECT EXISTS (\n            SELECT FROM randomization_round\n            WHERE state IN (''locked'', ''unblinded'') AND id = ANY (ARRAY(\n                SELECT DISTINCT round_id\n                FROM (SELECT DISTINCT round_id FROM old_rows) owners\n            ))\n        )' INTO is_locked;\n        IF is_locked THEN\n            RAISE EXCEPTION 'Cannot update or delete rows of a locked round in %', TG_TABLE_NAME;\n        END IF;\n        RETURN NULL;\n    ",
                    hash="7495ed8885dec86bfb600231aa5607a5de04b69c",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_locked_delete_c7183",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="randomization_aliquot",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="aliquot",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="fb105ea9ef83bcd1e73eb902fad74ee20ee12c20",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_10a97",
                    table="randomization_aliquot",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="keyentry",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="1e19ff685c04c1e3f94619035a65319f02b2c698",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_6d277",
                    table="randomization_keyentry",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="keyentry",
            trigger=pgtrigger.compiler.Trigger(
                name="no_truncate",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="e09c674cfdbdb3b988a1256ff81ce038c2e6abf8",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_no_truncate_9982e",
                    table="randomization_keyentry",
                    when="BEFORE",
                ),
            ),
        ),
    ]
