"""What happens when the mail server does not take a message."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def failure_logged() -> Iterator[None]:
    """The request goes on, and the administrator can read why no mail came."""
    try:
        yield
    except OSError as error:  # smtplib's and ssl's errors are among these.
        logger.error("The mail server (EMAIL_URL) did not take a message: %r", error)
