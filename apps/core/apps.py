from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate

from apps.core.totals import stamps


class CoreConfig(AppConfig):
    name = "apps.core"

    def ready(self) -> None:
        import_module("apps.core.accounts.events")
        post_migrate.connect(stamps.install, sender=self)
