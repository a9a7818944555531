from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from apps.core import audit
from apps.core.accounts.services import password_path
from apps.core.models import User


class Command(BaseCommand):
    help = "Print a one-time path at which an account's owner chooses a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, **options: Any) -> str:
        user = User.objects.filter(email=options["email"].lower()).first()
        if user is None:
            raise CommandError(f"No account has the address {options['email']}.", returncode=2)
        audit.record("account.link_issued", user, by=user, label=user.email, reason="command line")
        return password_path(user)
