"""Postgres and Redis from conda-forge, installed once and shared by every data directory."""

import asyncio
import fcntl
import shutil
import sys
import tempfile
from pathlib import Path

from biomarker_portal.services.account import home, readable_by_all
from biomarker_science.refusal import Refusal

# A cluster can be read only by the major version that made it.
POSTGRES_VERSION = 17
REDIS_VERSION = 8


def installed_binaries() -> Path:
    """The directory that holds `postgres` and `redis-server`, installing them on first use."""
    prefix = home() / f"postgres-{POSTGRES_VERSION}-redis-{REDIS_VERSION}"
    # Packages have their prefix written into them, so they cannot be built aside and moved in.
    complete = prefix / "complete"
    if not complete.exists():
        with readable_by_all():
            home().mkdir(parents=True, exist_ok=True)
            with (home() / "install.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not complete.exists():
                    shutil.rmtree(prefix, ignore_errors=True)
                    _install(prefix)
                    complete.touch()
    return prefix / "bin"


def _install(prefix: Path) -> None:
    import rattler

    async def download(cache: Path) -> None:
        client = rattler.Client([rattler.networking.RetryMiddleware(3)])
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {POSTGRES_VERSION}.*", f"redis-server {REDIS_VERSION}.*"],
            gateway=rattler.Gateway(cache_dir=cache / "index", client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache, client=client, show_progress=False)

    print(f"Installing Postgres and Redis in {prefix} (once) ...", file=sys.stderr, flush=True)
    # Files are hard-linked from the cache, so a cache made under another umask would not do.
    with tempfile.TemporaryDirectory(dir=prefix.parent, prefix="download-") as cache:
        try:
            asyncio.run(download(Path(cache)))
        except Exception as error:  # rattler's errors share no narrower base
            raise Refusal(
                f"Postgres and Redis could not be installed from conda-forge: {error}. Check the "
                "network and try again, or set DATABASE_URL and REDIS_URL to servers of your own."
            ) from error
