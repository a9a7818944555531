from apps.core.accounts.services import remove_second_factor
from apps.core.management.account_command import REASON, AccountCommand
from apps.core.models import User


class Command(AccountCommand):
    help = "Remove an account's lost second factor, end its sessions and revoke its tokens."

    def act(self, user: User) -> str:
        remove_second_factor(user, by=user, reason=REASON)
        return f"{user.email} can now sign in with their password and set up a new second factor."
