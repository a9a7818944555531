from contextlib import nullcontext
from pathlib import Path

import click

from biomarker_portal.cli.serve import data_option
from biomarker_portal.services.data_directory import DataDirectory

NEED_NO_SERVICES = {"help", "version", "startapp", "spectacular"}


@click.command(context_settings={"allow_interspersed_args": False})
@data_option("serve")
@click.argument("command", default="help")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(data: Path | None, command: str, arguments: tuple[str, ...]) -> None:
    """Run a Django command; `manage help` lists them.

    Uses DATABASE_URL and REDIS_URL when they are set, else the data directory's private Postgres
    and Redis, which are started for the command if the portal is not running.
    """
    from django.core.management import execute_from_command_line

    from biomarker_portal.services import environment
    from biomarker_portal.services.interrupts import interrupt_on_stop_signals

    directory = DataDirectory(data, "serve")
    interrupt_on_stop_signals()
    environment.choose_settings(directory)
    offline = command in NEED_NO_SERVICES or "--help" in arguments
    with nullcontext() if offline else environment.borrow(directory):
        execute_from_command_line(["biomarker-portal manage", command, *arguments])
