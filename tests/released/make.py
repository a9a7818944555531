"""`python -m tests.released.make`: a backup of simulated studies, and what they show.

Run it once for each release. The files of a version that has been released are never made again.
"""

import json
import os
from importlib.metadata import version
from pathlib import Path

import django

from biomarker_portal.services.private import temporary_services


def main():
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.test.utils import setup_test_environment

    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    django.setup()
    setup_test_environment()
    call_command("migrate", verbosity=0)

    from apps.validation.verifying import verify
    from biomarker_portal.backups.saving import save
    from tests.released import observed, studies

    studies.build()
    assert not (faults := verify().faults), faults
    stem = Path(__file__).parent / version("biomarker-portal")
    save(Path(f"{stem}.zip"), overwrite=True)
    Path(f"{stem}.zip").chmod(0o644)
    facts = {"about": "Simulated studies.", "stored": observed.stored(), "shown": observed.shown()}
    Path(f"{stem}.json").write_text(json.dumps(facts, sort_keys=True) + "\n")
    connection.close()
    print(f"Wrote {stem}.zip and {stem}.json")


if __name__ == "__main__":
    with temporary_services(durable=False) as services:
        os.environ.update(services.environment, DJANGO_SETTINGS_MODULE="biomarker_portal.settings")
        main()
