from collections.abc import Callable
from pathlib import Path

import click

from biomarker_portal.services.account import home
from biomarker_portal.services.data_directory import DataDirectory, Kind


def data_option(kind: Kind) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--data",
        type=click.Path(file_okay=False, readable=False, path_type=Path),
        metavar="DIR",
        help=f"Where the database and secret key are kept.  [default: {home() / kind}]",
    )


port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=8000,
    show_default=True,
    help="The port to listen on; 0 picks a free one.",
)


@click.command()
@port_option
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but this machine's own needs PUBLIC_URL.",
)
@data_option("serve")
@click.option(
    "--only",
    type=click.Choice(["web", "workers", "sweeper"]),
    help="Run one part, on the servers that DATABASE_URL and REDIS_URL name.",
)
def serve(port: int, host: str, data: Path | None, only: str | None) -> None:
    """Migrate the database, then run the web server, the workers and the sweeper.

    Uses DATABASE_URL and REDIS_URL when they are set, else a private Postgres and Redis.
    """
    from biomarker_portal.services import server

    server.run(DataDirectory(data, "serve"), host, port, only)


@click.command()
@port_option
@data_option("demo")
def demo(port: int, data: Path | None) -> None:
    """Run a portal that holds simulated studies, with a sign-in button for each role.

    It keeps its own data and answers only on this machine.
    """
    from biomarker_portal.services import server

    server.run(DataDirectory(data, "demo"), "127.0.0.1", port)
