"""`python -m benchmarks [NAME...]`, on a private Postgres and Redis with their usual settings.

`workers=0.1` and `protocol=0.1` run that fraction of their permutations, and `loads=0.1` that
fraction of its samples. `growth.msa` runs one part of `growth`.
"""

import gc
import os
import re
import sys
from importlib import import_module

from biomarker_portal.services.private import temporary_services

NAMES = [
    "roc",
    "linear",
    "forest",
    "boosting",
    "genemapper",
    "spectrum",
    "warping",
    "library",
    "balance",
    "importance",
    "penalized",
    "workers",
    "protocol",
    "lists",
    "loads",
    "growth",
    "users",
    "references",
    "real",
    "faults",
    "api_fuzz",
    "file_fuzz",
    "limits",
    "names",
]


def main(names: list[str]) -> None:
    if unknown := {re.split("[.=]", name)[0] for name in names} - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)}. There are: {', '.join(NAMES)}.")
    with temporary_services() as services:
        os.environ.update(services.environment, DJANGO_SETTINGS_MODULE="biomarker_portal.settings")
        import django
        from django.conf import settings
        from django.core.management import call_command

        django.setup()
        settings.ALLOWED_HOSTS.append("testserver")
        call_command("migrate", verbosity=0)
        import_module(settings.ROOT_URLCONF)
        gc.freeze()  # as the web and worker processes do
        for whole, *fraction in (asked.split("=") for asked in names or NAMES):
            name, _, part = whole.partition(".")
            only = {"only": part} if part else {}
            for row in import_module(f"benchmarks.{name}").rows(*map(float, fraction), **only):
                print(row, flush=True)


main(sys.argv[1:])
