from typing import Any

from django.core.management.base import BaseCommand

from biomarker_portal.demo import msa_study


class Command(BaseCommand):
    help = "Load the simulated study, if it is not there yet. The workers must be running."

    def handle(self, *args: Any, **options: Any) -> None:
        msa_study.load()
