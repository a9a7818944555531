from typing import Any

from django.core.management.base import BaseCommand

from biomarker_portal.demo.catalogue import EXHIBITS
from biomarker_portal.demo.loading import load_all


class Command(BaseCommand):
    help = "Load the demo's studies, if they are not there yet. The workers must be running."

    def handle(self, *args: Any, **options: Any) -> None:
        for load in load_all():
            name = EXHIBITS[load.key].name
            if load.is_ready:
                self.stdout.write(f"Loaded: {name}")
            else:
                self.stdout.write(f"Could not load {name}: {load.error}")
                self.stdout.write("The next start of the demo tries again from there.")
            self.stdout.flush()
