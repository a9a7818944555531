"""The limits of docs/limits.md, each tried just past its default under caps on memory and time."""

import gzip
import io
import json
import os
import resource
import signal
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import h5py
import numpy as np
import psutil
from django.core.files.base import File
from django.db import transaction
from django.test import RequestFactory
from django.urls import reverse

from apps.core.inputs.schema import validate
from apps.core.inputs.sheets import read_rows
from benchmarks.analysis_limits import CASES as ANALYSES
from benchmarks.analysis_limits import Case, names, people
from benchmarks.study_limits import cases as study_cases
from benchmarks.study_limits import refused
from biomarker_portal.cli import frozen
from biomarker_science.analyses.bundle import archive as bundle
from biomarker_science.analyses.registry import ANALYSES as REGISTRY
from biomarker_science.formats import archive, msp, qpcr
from biomarker_science.formats.export import write_xlsx
from biomarker_science.formats.table import read_table
from biomarker_science.gcms import reader as gcms
from biomarker_science.kinds import KINDS
from biomarker_science.refusal import Refusal
from biomarker_science.seldi import reader as seldi
from tests.trace_world import zipped
from tests.world import World, file

MB = 2**20
MORE_MEMORY, CPU_SECONDS = 1024 * MB, 10


def _reading(read: Callable[[bytes, str], Any], make: Callable[[], bytes]) -> Any:
    return lambda: partial(read, make(), "past")


def _sparse(size: int) -> "File[bytes]":
    empty = tempfile.TemporaryFile()  # noqa: SIM115
    empty.truncate(size)
    return File(empty, "past.csv")


def _zip_declaring(files: int, each: int) -> bytes:
    """Its directory gives sizes that the members do not have, and it is padded to look honest."""
    packed = zipped({"__MACOSX/pad": np.random.default_rng(0).bytes(files * each // 90)})
    with zipfile.ZipFile(buffer := io.BytesIO(packed), "a") as added:
        for number in range(files):
            added.writestr(f"{number}.txt", b"")
            added.filelist[-1].file_size = added.filelist[-1].compress_size = each
    return buffer.getvalue()


def _netcdf(values: int) -> bytes:
    with h5py.File(written := io.BytesIO(), "w") as run:
        run.create_dataset("mass_values", (values,), "f4", chunks=True)
    return written.getvalue()


def _matrix(rows: int, columns: int) -> bytes:
    header = ",".join(["sample", *(f"miR-{number}" for number in range(columns))])
    return "\n".join([header, *(f"S{number}" + ",20" * columns for number in range(rows))]).encode()


def _library(entries: int, peaks: int) -> bytes:
    return (b"Name: a\nNum Peaks: %d\n" % peaks + b"50 1\n" * peaks + b"\n") * entries


def _members(data: bytes, name: str) -> Any:
    return archive.members(io.BytesIO(data), name, 5000)


def _settings(kind: str, **given: Any) -> Any:
    return partial(validate, KINDS[kind].settings, given)


def _on_disk(
    name: str, read: Callable[[Path], Any], make: Callable[[], bytes] | None = None
) -> Any:
    """Unless it is made otherwise, the file is one byte past 512 MB."""

    def attempt(content: bytes | None) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, name)).write_bytes(content or b"")
            os.truncate(path, len(content) if content else 512 * MB + 1)
            read(path)

    return lambda: partial(attempt, make and make())


def _load_model(path: Path) -> None:
    frozen.named(REGISTRY["validation"], {"frozen": str(path)})


def _swollen_bundle() -> bytes:
    return zipped({"data.json": bytes(512 * MB + 1)})


SCAN = b'<mzXML><msRun><scan msLevel="1" peaksCount="4000001"><peaks/></scan></msRun></mzXML>'
FILES: list[Case] = [
    ("MAX_FILE_BYTES", lambda: partial(read_rows, [], _sparse(512 * MB + 1), needs=[], ignore=())),
    ("MAX_TABLE_ROWS", _reading(read_table, lambda: b"a,b\n" + b"1,2\n" * 1_000_001)),
    ("nearly all empty", _reading(read_table, lambda: b"a" + b"," * 10_000 + b"\n1" * 5010)),
    ("100 times", _reading(_members, lambda: zipped({"a": bytes(8 * MB + 1)}))),
    ("100 times", _reading(seldi.read, lambda: gzip.compress(bytes(8 * MB + 1)))),
    ("500,000 elements", _reading(seldi.read, lambda: b"<a>" + b"<b/>" * 500_000 + b"</a>")),
    ("50 deep", _reading(seldi.read, lambda: b"<a>" * 51 + b"</a>" * 51)),
    ("MAX_SPECTRUM_POINTS", _reading(seldi.read, lambda: SCAN)),
    (
        "MAX_SPECTRUM_POINTS",
        _reading(seldi.read, lambda: b"mz,intensity\n" + b"1,2\n" * 12_000_000),
    ),
    ("MAX_RUN_POINTS", _reading(gcms.read, lambda: _netcdf(20_000_001))),
    ("100 files", _reading(gcms.read, lambda: zipped(dict.fromkeys(names(101), b"")))),
    ("5,000,000 Cq cells", _reading(qpcr.read, lambda: _matrix(5001, 1000))),
    ("256 MB", _reading(qpcr.read, lambda: b"<rdml>" + b" " * (256 * MB))),
    ("2 MB", _reading(qpcr.read_plate_map, lambda: b" " * (2 * MB + 1))),
    ("128 MB", _reading(msp.read, lambda: b" " * (128 * MB + 1))),
    ("500,000 entries", _reading(msp.read, lambda: _library(500_001, 1))),
    ("15,000,000 peaks", _reading(msp.read, lambda: _library(15_001, 1000))),
    ("32,767 characters", lambda: partial(write_xlsx, {"S": (["a"], [["a" * 32_768]])})),
    ("16,384 columns", lambda: partial(write_xlsx, {"S": (names(16_385), [])})),
    ("1,048,576 rows", lambda: partial(write_xlsx, {"S": (names(9), [[1] * 9] * 1_048_576)})),
    ("512 MB at most", _on_disk("model.json", _load_model)),
    ("MAX_FILE_BYTES", _on_disk("data.json", lambda path: bundle.unpack(path.parent))),
    ("MAX_FILE_BYTES", _on_disk("bundle.zip", bundle.unpack, _swollen_bundle)),
    ("5000 items", lambda: _settings("qpcr", targets=names(5001))),
    ("20000 items", lambda: _settings("general", analytes=[{"name": n} for n in names(20_001)])),
]


def _portal(world: World) -> list[Case]:
    with patch.dict(os.environ, SECRET_KEY="for benchmarks only"):
        from biomarker_portal.wsgi import application

    def sent(url: str, make: Callable[[], Any], *kind: str, by: Any = world.coordinator) -> Any:
        return lambda: partial(lambda body: refused(by.client.post(url, body, *kind)), make())

    def upload(make: Callable[[], list[bytes]]) -> Any:
        def form() -> dict[str, Any]:
            return {"files": [file(f"{at}.zip", content) for at, content in enumerate(make())]}

        return sent(world.lab.url("api:uploads", world.round), form, by=world.lab)

    def table(make: Callable[[], Any]) -> Any:
        def form() -> dict[str, Any]:
            content = made if isinstance(made := make(), bytes) else made.to_csv(index=False)
            asked = {"case": "ill", "marker": "m0", "direction": "higher"}
            return {"file": file("past.csv", content), **asked}

        return sent(reverse("api:table"), form)

    def too_long() -> None:
        request = RequestFactory().post("/", CONTENT_LENGTH=str(4200 * MB))
        raise Refusal(b"".join(application(request.environ, lambda *_: None)).decode())  # type: ignore[arg-type]

    def series() -> dict[str, Any]:
        return {"file": file("past.csv", b" " * (10 * MB + 1))}

    sites, as_json = world.coordinator.url("api:sites"), "application/json"
    panel = world.coordinator.post("assays", body={"name": "Panel", "kind": "qpcr"})["id"]
    return [
        ("MAX_UPLOAD_BYTES", lambda: too_long),
        ("MAX_UPLOAD_BYTES", upload(lambda: [_zip_declaring(8, 512 * MB + 1)])),
        ("MAX_FILE_BYTES", upload(lambda: [_zip_declaring(1, 512 * MB + 1)])),
        ("MAX_UPLOAD_FILES", upload(lambda: [zipped(dict.fromkeys(names(5001), b"a"))])),
        ("MAX_UPLOAD_FILES", upload(lambda: [b"a"] * 5001)),
        ("64 MB", sent(sites, lambda: b" " * (64 * MB + 1), as_json)),
        ("50 deep", sent(sites, lambda: '{"name":' + "[" * 50 + "]" * 50 + "}", as_json)),
        ("100 characters", sent(sites, lambda: json.dumps({"name": "a" * 101}), as_json)),
        ("5,000 form fields", sent(sites, lambda: dict.fromkeys(names(5001), "a"))),
        (
            "5,000 fields",
            sent(world.coordinator.url("add-site"), lambda: dict.fromkeys(names(5001), "a")),
        ),
        (
            "2000 characters",
            sent(
                world.coordinator.url("api:fields"),
                lambda: {"name": "a", "choices": "a" * 2001},
                as_json,
            ),
        ),
        ("10 MB", sent(world.coordinator.url("api:dilution-series", panel), series)),
        ("64.0\xa0MB", table(lambda: b" " * (64 * MB + 1))),
        ("30,000 rows", table(lambda: people(30_001))),
        ("1,500,000 results", table(lambda: people(15_001, 100))),
        ("20000 items", table(lambda: people(4, 20_001))),
        ("100 other fields", table(lambda: people(**{f"x{n}": "word" for n in range(101)}))),
        ("30 different", table(lambda: people(31, outcome=["ill", *names(30)]))),
        ("20 labs", table(lambda: people(21, lab=names(21)))),
    ]


def _too_slow(*_: Any) -> None:
    raise TimeoutError(f"not refused in {CPU_SECONDS} s")


@contextmanager
def _capped() -> Iterator[None]:
    """macOS does not enforce the cap on memory."""
    usual, used = resource.getrlimit(resource.RLIMIT_DATA), psutil.Process().memory_info()
    most = getattr(used, "data", used.vms) + MORE_MEMORY
    resource.setrlimit(resource.RLIMIT_DATA, (most, usual[1]))
    signal.signal(signal.SIGPROF, _too_slow)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_DATA, usual)


def _tried(words: str, attempt: Callable[[], Any]) -> tuple[bool, str]:
    began, held, said = time.process_time(), False, "accepted"
    try:
        with _capped():
            attempt()
    except Exception as error:
        said = f"{type(error).__name__}: {error}"
        held = isinstance(error, Refusal) and words in said
    took = f"{words}: {time.process_time() - began:.2f} s"
    return held, took if held else f"MISSED {took}; {said[:300]}"


def rows() -> Iterator[str]:
    with transaction.atomic():
        cases = [*FILES, *_portal(World().enrol().open_round().randomize()), *ANALYSES]
        cases += study_cases()
        missed = 0
        for words, prepare in cases:
            held, line = _tried(words, prepare())
            missed += not held
            yield line
        transaction.set_rollback(True)
    yield f"Limits: {len(cases) - missed} of {len(cases)} refused by name within the caps"
    if missed:
        raise AssertionError(f"{missed} limits do not hold")
