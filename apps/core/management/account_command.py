import os
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from apps.core.models import User
from biomarker_science.refusal import Refusal

REASON = "command line"


class AccountCommand(BaseCommand):
    """A command about the account with a given address."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def act(self, user: User) -> str:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> str:
        # Without the portal's key, a link would not work and its sessions could not be read.
        has_key = bool(os.environ.get("SECRET_KEY"))
        if not has_key or User._meta.db_table not in connection.introspection.table_names():
            raise CommandError(
                f"The portal's {'database' if has_key else 'secret key'} was not found. Give this "
                "the variables that `serve` has, and its directory: `manage --data DIR COMMAND`.",
                returncode=2,
            )
        user = User.objects.filter(email=options["email"].lower()).first()
        if user is None:
            raise CommandError(f"No account has the address {options['email']}.", returncode=2)
        try:
            return self.act(user)
        except Refusal as refusal:
            raise CommandError(str(refusal), returncode=2) from None
