import logging

from django.conf import settings
from django.core.mail import send_mass_mail
from django.urls import reverse

from apps.coordination.models import Query
from apps.coordination.queries.selectors import waiting_for
from apps.core import mail
from apps.core.jobs import Attempt, register

logger = logging.getLogger(__name__)


@register("queries.notify")
def notify(attempt: Attempt, query: str, sender: str) -> None:
    """E-mail leaves the portal's care, so it says only that something waits."""
    if not settings.EMAIL_CONFIGURED:
        logger.error("No mail was sent: this worker lacks the web server's EMAIL_URL.")
        return
    study = Query.objects.get(pk=query).study
    members = study.member_set.filter(user__is_active=True).exclude(pk=sender).exclude(roles=[])
    text = f"Something is waiting for you.\n\n{settings.PUBLIC_URL}{reverse('studies')}"
    letters = [
        ("Biomarker Portal: something is waiting", text, None, [member.user.email])
        for member in members.select_related("user")
        if waiting_for(member).filter(pk=query).exists()
    ]
    with mail.failure_logged():
        send_mass_mail(letters)
    with attempt.commit():
        pass
