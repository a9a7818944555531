from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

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
        user = User.objects.filter(email=options["email"].lower()).first()
        if user is None:
            raise CommandError(f"No account has the address {options['email']}.", returncode=2)
        try:
            return self.act(user)
        except Refusal as refusal:
            raise CommandError(str(refusal), returncode=2) from None
