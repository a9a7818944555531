"""Background work. A job is a row in Postgres; a message in Redis only says "look at this row".

Row locks are taken in one order: whatever a service locks (a round), then the job, then its parts.
"""

from apps.core.jobs.attempt import Attempt
from apps.core.jobs.lifecycle import cancel, enqueue
from apps.core.jobs.registry import register
from apps.core.jobs.worker import run_job

__all__ = ["Attempt", "cancel", "enqueue", "register", "run_job"]
