from typing import Any

from django.core.management.base import BaseCommand

from biomarker_portal.demo import msa_study, point_of_care_study, steps, wisconsin


class Command(BaseCommand):
    help = "Load the demo's studies, if they are not there yet. The workers must be running."

    def handle(self, *args: Any, **options: Any) -> None:
        # One study's reports are worked out while the next is loaded.
        for study in (msa_study, point_of_care_study, wisconsin):
            study.load()
        steps.wait_for_workers()
