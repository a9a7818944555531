"""`biomarker-portal backup`, `restore` and `verify`."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from biomarker_portal.cli.serve import data_option
from biomarker_portal.services.data_directory import DataDirectory
from biomarker_science.refusal import Refusal


@contextmanager
def _database(data: Path | None, *, may_be_new: bool = False) -> Iterator[None]:
    """DATABASE_URL's, else the data directory's, which is started if the portal is not running."""
    import django
    from django.db import DatabaseError, connection

    from biomarker_portal.services import environment
    from biomarker_portal.services.interrupts import interrupt_on_stop_signals

    directory = DataDirectory(data, "serve")
    interrupt_on_stop_signals()
    environment.choose_settings(directory)
    with ExitStack() as stack:
        if not os.environ.get("DATABASE_URL"):
            if not may_be_new and not os.path.exists(directory.cluster):
                raise Refusal(
                    f"{directory.path} holds no portal that this user can reach. "
                    "Name the portal's directory with --data, or set DATABASE_URL."
                )
            stack.enter_context(environment.borrow(directory))
        django.setup()
        try:
            yield
        except DatabaseError as error:
            cause = str(error).strip().splitlines()[0]
            raise Refusal(f"Nothing was done, because Postgres answered: {cause}") from error
        finally:
            connection.close()


@contextmanager
def _about(file: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(refusal.problems, source=str(file)) from None


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@data_option("serve")
@click.option("--overwrite", is_flag=True, help="Replace FILE, once the new backup is whole.")
def backup(file: Path, data: Path | None, overwrite: bool) -> None:
    """Write every study, account and uploaded file to FILE, a zip. The portal may be running.

    Uses DATABASE_URL when it is set, else the data directory's database.
    """
    with _database(data), _about(file):
        from biomarker_portal.backups import saving

        if not overwrite:
            saving.require_free(file)
        manifest = saving.save(file, overwrite=overwrite)
    rows, megabytes = sum(t.rows for t in manifest.tables), file.stat().st_size / 2**20
    click.echo(f"Wrote {file}: {rows:,} rows, {megabytes:,.1f} MB.")
    click.echo("It holds the blinding key and is not encrypted. Keep it from everyone in a study.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_option("serve")
def restore(file: Path, data: Path | None) -> None:
    """Load the backup FILE into an empty instance, and migrate it to this release.

    Uses DATABASE_URL when it is set, else the data directory, which may be new.
    """
    from biomarker_portal.backups.archive import opened

    with _about(file), opened(file) as (archive, manifest), _database(data, may_be_new=True):
        from biomarker_portal.backups import loading

        loading.load(archive, manifest)
    made = f"{manifest.made_at:%Y-%m-%d %H:%M} UTC"
    click.echo(f"Restored the portal as it was at {made}, under release {manifest.release}.")
    click.echo("Check it with `biomarker-portal verify`.")


@click.command()
@data_option("serve")
def verify(data: Path | None) -> None:
    """Check stored files, plans, locks, amendments and frozen models against their hashes.

    The status is 1 if any differs. Uses DATABASE_URL when it is set, else the data directory.
    """
    with _database(data):
        from django.db import connection
        from django.db.migrations.loader import MigrationLoader

        from apps.validation import verifying

        loader = MigrationLoader(connection)
        if set(loader.applied_migrations or ()) != set(loader.graph.nodes):
            raise Refusal(
                "The database is empty, or another release's. Verify it with that release, or "
                "let `biomarker-portal serve` migrate it first."
            )
        found = verifying.verify()
    for name, sha256 in found.hashes:
        click.echo(f"{sha256}  {_plain(name)}")
    for fault in found.faults:
        click.echo(f"DIFFERS  {_plain(fault)}")
    counts = ", ".join(f"{what} ({count:,})" for what, count in found.counts.items())
    outcome = f"Differences: {len(found.faults):,}." if found.faults else "Nothing differs."
    click.echo(f"Checked {counts}. {outcome}")
    if found.faults:
        sys.exit(1)


def _plain(text: str) -> str:
    """A study's or round's name cannot send control codes to the terminal."""
    return "".join(c if c.isprintable() else "?" for c in text)
