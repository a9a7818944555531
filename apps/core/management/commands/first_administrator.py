from typing import Any

from django.core.management.base import BaseCommand

from apps.core.accounts.services import first_administrator_path


class Command(BaseCommand):
    help = "Print the path that creates the first administrator, or nothing if there is one."

    def handle(self, *args: Any, **options: Any) -> str | None:
        return first_administrator_path()
