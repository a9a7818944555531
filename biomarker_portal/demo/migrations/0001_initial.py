from django.db import migrations, models

STATES = [("waiting", "Waiting"), ("loading", "Loading"), ("ready", "Ready"), ("failed", "Failed")]


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Load",
            fields=[
                ("key", models.CharField(max_length=30, primary_key=True, serialize=False)),
                ("state", models.CharField(choices=STATES, default="waiting", max_length=10)),
                ("error", models.TextField(blank=True)),
            ],
        ),
    ]
