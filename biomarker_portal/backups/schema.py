"""Which tables a database has after some migrations, whatever today's models are."""

from collections.abc import Collection

from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

# Sessions are signed with the secret key, which a backup leaves out. Stamps are made anew.
NOT_KEPT = {"django_session", "core_stamp"}


def models_after(
    loader: MigrationLoader, migrations: Collection[tuple[str, str]]
) -> dict[str, type[Model]]:
    """By the table's name."""
    if not migrations:
        return {}
    models = loader.project_state(sorted(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if not model._meta.proxy}


def unknown(loader: MigrationLoader, migrations: Collection[tuple[str, str]]) -> bool:
    return not set(migrations) <= set(loader.graph.nodes)
