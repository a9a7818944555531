from django.conf import settings
from django.core.mail import send_mass_mail
from django.urls import reverse

from apps.coordination.models import Query
from apps.coordination.queries.selectors import waiting_for
from apps.core.jobs import Attempt, register
from biomarker_science.refusal import Refusal


@register("queries.notify")
def notify(attempt: Attempt, query: str, sender: str) -> None:
    """E-mail leaves the portal's care, so it says only that something waits."""
    study = Query.objects.get(pk=query).study
    members = study.member_set.filter(user__is_active=True).exclude(pk=sender).exclude(roles=[])
    text = f"Something is waiting for you.\n\n{settings.PUBLIC_URL}{reverse('studies')}"
    letters = [
        ("Biomarker Portal: something is waiting", text, None, [member.user.email])
        for member in members.select_related("user")
        if waiting_for(member).filter(pk=query).exists()
    ]
    try:
        send_mass_mail(letters)
    except OSError as error:
        raise Refusal("The mail server did not take the message.") from error
    with attempt.commit():
        pass
