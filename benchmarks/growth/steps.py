"""The steps that every kind of study shares. Jobs run here, so their cost is in their step."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from click.testing import CliRunner
from django.db import connection

from apps.validation.verifying import verify
from benchmarks.databases import empty_portal
from benchmarks.growth.meter import Meter
from biomarker_portal.backups import archive, loading, saving
from biomarker_portal.cli import main
from tests.core.drain import drain
from tests.world import PASSWORD, World, file


def fetch(who: Any, route: str, *ids: str, **query: Any) -> bytes:
    response = who.page(route, *ids, **query)
    assert response.status_code == 200, (route, response.status_code)
    return response.getvalue()


def submit(who: Any, route: str, *ids: str, status: int = 302, **form: Any) -> Any:
    response = who.submit(route, *ids, **form)
    assert response.status_code == status, (route, response.status_code)
    return response


def every_row(who: Any, route: str, *ids: str, **query: Any) -> list[dict[str, Any]]:
    page = who.get(route, *ids, page_size=5000, **query)
    found = page["results"]
    while page["next"]:
        page = who.client.get(page["next"]).json()
        found += page["results"]
    return found


@contextmanager
def _on_disk(files: Mapping[str, bytes]) -> Iterator[list[str]]:
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        yield [str(Path(folder, name)) for name in files]


def _command(*arguments: str) -> None:
    # With one core its work stays in this process, where it is measured.
    done = CliRunner().invoke(main, arguments, env={"LOKY_MAX_CPU_COUNT": "1"})
    assert done.exit_code == 0, (arguments, done.stderr, done.exception)


def earlier_study() -> None:
    World(uuid4().hex).enrol(30, 30).open_round().randomize().run_labs()
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def inspect(meter: Meter, kind: str, files: Mapping[str, bytes]) -> None:
    with _on_disk(files) as paths, meter("Inspect the files", "command"):
        for path in paths:
            _command("inspect", kind, path, "--json")


def on_table(meter: Meter, feature: str, name: str, table: bytes, *settings: str) -> None:
    with _on_disk({"table.csv": table}) as [path], meter(feature, "command"):
        _command("analyze", name, path, "--json", *(f"--set={one}" for one in settings))


def randomize(meter: Meter, world: Any, **how: Any) -> None:
    by = world.repository
    by.rows = lambda *route, **query: every_row(by, *route, **query)
    with meter("Randomize", "API"):
        world.randomize(**how)
    with meter("Labelling sheet as a workbook", "page"):
        fetch(by, "labels", world.round, export="xlsx")
    with meter("Aliquot, ship and receive", "API"):
        world.ship().receive()


def take_in(meter: Meter, by: Any, register: str, content: bytes, way: str) -> None:
    route = f"import-{register}"
    with meter(f"Import {register}", way):
        if way == "API":
            by.post(route, body={"file": file("rows.csv", content)})
        else:
            submit(by, route, status=200, file=file("rows.csv", content))
            submit(by, route, file=file("rows.csv", content), commit="")


def upload(meter: Meter, world: Any, files: Mapping[str, bytes], way: str = "API") -> None:
    lab, body = world.lab, {"files": [file(*named) for named in files.items()]}
    with meter("Upload: store", way):
        if way == "API":
            sent = lab.post("uploads", world.round, body=body)["id"]
        else:
            sent = submit(lab, "add-upload", world.round, **body).url.split("/")[-2]
    with meter("Upload: read", "job"):
        drain()
    with meter("Upload: review", "API"):
        lab.get("upload", sent)
    with meter("Upload: review", "page"):
        fetch(lab, "upload", sent)
    with meter("Upload: confirm and call", "API"):
        world.confirm(sent)
    with meter("Calls grid", "page"):
        fetch(lab, "calls", world.round)
    with meter("Results as CSV", "page"):
        fetch(lab, "results", world.round, export="csv")
    with meter("Dashboard", "page"):
        fetch(world.coordinator, "study")


def recall(meter: Meter, world: Any, **changes: Any) -> None:
    """To the assay's newest version, after any `changes` to it."""
    by = world.coordinator
    if changes:
        by.patch("assay", world.assay, body=changes)
    body = {"version": by.get("assay", world.assay)["latest"]["number"], "reason": "New rules"}
    with meter("Recall", "API"):
        asked = by.post("recalls", world.round, body=body)["id"]
        drain()
    with meter("Recall: what changed", "page"):
        fetch(world.lab, "recall", asked)
        fetch(world.lab, "recall-changes", asked)
    assert by.get("recall", asked)["recall"]["state"] == "done"


def amend(meter: Meter, world: Any) -> None:
    code = world.repository.rows("labels", world.round)[0]["label"][:9]
    body = {"reason": "Mixed up", "withdraw_codes": [code]}
    with meter("Amend, and the report's analyses", "API"):
        asked = world.data_manager.post("amendments", world.round, body=body)["id"]
        world.coordinator.post("approve-amendment", asked, body={"password": PASSWORD})
        drain()


def back_up(meter: Meter) -> None:
    """What the three commands call. They themselves would open the instance's own database."""
    with TemporaryDirectory() as folder:
        with meter("Back up", "command"):
            saving.save(path := Path(folder, "backup.zip"))
        with empty_portal(), archive.opened(path) as opened:
            with meter("Restore", "command"):
                loading.load(*opened)
            with meter("Verify", "command"):
                assert not verify().faults


def reveal(meter: Meter, world: Any) -> None:
    with meter("Lock: what it would hold", "page"):
        fetch(world.coordinator, "lock", world.round)
    with meter("Lock", "API"):
        world.lock()
    with meter("Unblind, and the report's analyses", "API"):
        world.unblind()


def analyse(
    meter: Meter, by: Any, round: str, name: str, /, bundled: bool = True, **settings: Any
) -> str:
    """Gives the analysis's ID. The command runs its bundle, and must find the same numbers."""
    route = "new-" + name.replace("_", "-")
    with meter(f"{name}: form", "page"):
        fetch(by, route, round)
    with meter(f"{name}: run", "API"):
        started = by.post(route, round, body=settings)["id"]
        drain()
        done = by.get("analysis", started)["analysis"]
    assert done["report"], done["job"]
    with meter(f"{name}: result, HTML and workbook", "page"):
        fetch(by, "analysis", started)
        for kind in ("html", "xlsx"):
            fetch(by, "export-analysis", started, export=kind)
    if not bundled:
        return started
    with meter(f"{name}: bundle", "API"):
        bundle = by.get("export-analysis", started, export="bundle")
    with _on_disk({"bundle.zip": bundle}) as [path], meter(f"{name}: run", "command"):
        _command("analyze", name, path, "--json")
    return started


def freeze(meter: Meter, by: Any, analysis: str) -> str:
    """Gives the model's hash."""
    with meter("Freeze a model", "API"):
        started = by.post("freeze", analysis)["id"]
        drain()
    model = by.get("model", started)["model"]
    assert model["hash"], model["job"]
    return model["hash"]


def download(meter: Meter, by: Any, round: str) -> None:
    with meter("Report", "page"):
        fetch(by, "report", round)
    with meter("Report", "API"):
        by.get("report", round)
    with meter("Study report", "page"):
        fetch(by, "study-report", round)
    with meter("Dataset as CSV", "API"):
        by.get("dataset", round)
    with meter("Export the study as CSV", "API"):
        by.get("export", export="csv")
    with meter("Export the study as a workbook", "page"):
        fetch(by, "export", export="xlsx")
