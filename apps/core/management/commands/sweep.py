import logging
import time
from typing import Any

from django import db
from django.core.management.base import BaseCommand

from apps.core.jobs import health
from apps.core.jobs.sweeper import sweep
from apps.core.jobs.worker import OUTAGES

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Keep requeueing jobs lost to a dead worker, a failed publish or an emptied Redis."
    # The checks would load every page's code, for a process that serves none.
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        while True:
            try:
                sweep()
                health.report_alive([health.SWEEPER])
            except OUTAGES as error:
                logger.warning("The sweeper is waiting for Postgres or Redis: %s", error)
                db.connection.close()
            time.sleep(health.REPORT_SECONDS)
