from django.conf import settings

from apps.core import audit
from apps.core.accounts.services import password_path
from apps.core.management.account_command import REASON, AccountCommand
from apps.core.models import User


class Command(AccountCommand):
    help = "Print a one-time link at which an account's owner chooses a new password."

    def act(self, user: User) -> str:
        audit.record("account.link_issued", user, by=user, label=user.email, reason=REASON)
        return settings.PUBLIC_URL + password_path(user)
