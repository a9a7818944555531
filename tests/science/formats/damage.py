"""Every parser with files that it reads, and seeded ways to damage them."""

import gzip
import hashlib
import io
import json
import random
import re
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import h5py
import numpy as np

from biomarker_science.analyses.bundle import archive as bundle
from biomarker_science.analyses.haemolysis import series, uploaded
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.formats import archive, msp, qpcr
from biomarker_science.formats.export import write_xlsx
from biomarker_science.formats.fragments import read_fragments
from biomarker_science.gcms import reader as gcms_reader
from biomarker_science.general.reader import read_results
from biomarker_science.learning import frozen_file
from biomarker_science.learning.models import MODELS
from biomarker_science.qpcr.reader import read_run
from biomarker_science.refusal import Refusal
from biomarker_science.seldi import reader as seldi_reader
from biomarker_science.simulate import gcms, haemolysis
from tests.science.analyses.test_bundle import TABLE, analyze
from tests.science.analyses.test_frozen import frozen, people
from tests.science.formats.test_andi import RUN, zipped
from tests.science.seldi.test_spectrum_readers import mzml, mzxml

SCIENCE = Path(__file__).parents[1]
PIECES = [
    *(bytes([byte]) for byte in b"\t,;\"'\r\n -.0:<>&\0\xe9"),
    *(b"\xff" * 4, b"\x7f\xff\xff\xff", b"\0" * 4, b"\xef\xbb\xbf", b"&#0;", b"<!DOCTYPE a>"),
]
NUMBERS = ["", "0", "-1", "1e308", "1e999", "nan", "1,234", "²", "٣", "１", "9" * 20, "9" * 5000]
VALUES = [None, True, -1, 0, 10**30, 10**400, 1e308, "", "x", "\ud800", [], [[]], {}, {"a": 1}]
RESULTS = b"code,plate,well,PSA (ng/mL),Strip\nK7M2-9QXD,1,A1,12.5,pos\nA7M2-9QXE,1,A2,<0.1,neg\n"


def damaged(data, rng):
    """Cut short, or with a number, a line or a few bytes changed."""
    for _ in range(rng.randint(1, 3)):
        at, way = rng.randint(0, len(data)), rng.randrange(10)
        if way < 4 and (numbers := list(re.finditer(rb"\d[\d.]*", data))):
            start, end = rng.choice(numbers).span()
            data = data[:start] + rng.choice(NUMBERS).encode() + data[end:]
        elif way == 4 and (lines := data.splitlines(keepends=True)):
            lines[rng.randrange(len(lines))] = rng.choice([b"", rng.choice(lines)])
            data = b"".join(lines)
        elif way == 5:
            data = data[:at]
        else:
            piece = rng.choice([*PIECES, rng.randbytes(1), rng.randbytes(4)])
            data = data[:at] + piece + data[at + rng.choice([0, len(piece), len(piece)]) :]
    return data


def _members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def damaged_anywhere(data, rng):
    """Damage to a zip's bytes seldom gets past its checksums, so its members take some too."""
    if not data.startswith(b"PK") or rng.random() < 0.4:
        return damaged(data, rng)
    files = _members(data)
    name = rng.choice(list(files))
    return zipped(files | {name: damaged(files[name], rng)})


def _changed(value, rng):
    """JSON with one value swapped for an odd one, or left out."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(VALUES)
    at = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    if rng.random() < 0.1:
        del value[at]
    else:
        value[at] = _changed(value[at], rng)
    return value


def damaged_model(data, rng):
    """Mostly with its checksum made anew."""
    if rng.random() < 0.2:
        return damaged(data, rng)
    whole = json.loads(data)
    model = _changed(whole["model"], rng)
    checksum = frozen_file.sha256(json.dumps(model, sort_keys=True))
    return json.dumps(whole | {"model": model, "checksum": checksum}).encode()


def damaged_bundle(data, rng):
    """Mostly with its hashes made anew."""
    if rng.random() < 0.3:
        return damaged_anywhere(data, rng)
    files, name = _members(data), rng.choice(["analysis.json", "data.json", "expected.json"])
    files[name] = json.dumps(_changed(json.loads(files[name]), rng)).encode()
    sums = (f"{hashlib.sha256(files[n]).hexdigest()}  {n}\n" for n in bundle.HASHED)
    return zipped(files | {bundle.SUMS: "".join(sums)})


def _folder(path, pattern="*"):
    return [file.read_bytes() for file in sorted((SCIENCE / path).glob(pattern))]


def _runs():
    classic = gcms.run(gcms.levels("healthy", rng := np.random.default_rng(0)), rng, scans=12)
    with h5py.File(written := io.BytesIO(), "w") as file:
        file.attrs["units"] = "Seconds"
        file.update(RUN)
    return [classic, written.getvalue(), zipped({"run.cdf": classic})]


def _plates():
    rdml = _folder("formats/qpcr_samples", "*.xml")[0]
    return [*_folder("formats/qpcr_samples", "[!m]*"), zipped({"rdml_data.xml": rdml})]


def _spectra():
    return [*_folder("seldi/samples"), mzml(), mzxml(), gzip.compress(mzxml(64, True), mtime=0)]


def _bundles():
    with tempfile.TemporaryDirectory() as folder:
        (table := Path(folder, "psa.csv")).write_text(TABLE)
        settings = ["--set=marker=psa", "--set=case=ill", "--set=resamples=200"]
        analyze("accuracy", table, *settings, "--bundle", made := Path(folder, "a.zip"))
        return [made.read_bytes()]


def _read_bundle(data, name):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data)
        return bundle.unpack(path)


def _read_zip(data, name):
    return [b"".join(m.pieces()) for m in archive.members(io.BytesIO(data), name, 10) or ()]


def _read_series(data, name):
    return series.read(uploaded.read((data, name), None, None), ANALYSES["haemolysis"].settings())


def _models(*learners):
    return [frozen_file.dump(frozen(people("P", 30), name)).encode() for name in learners]


def _read_model(data, name):
    return frozen_file.load(data.decode(errors="replace"))


# A parser, its sound files, and how to damage one.
PARSERS = {
    "fragments": (read_fragments, lambda: _folder("formats/samples", "[!p]*"), damaged),
    "results": (read_results, lambda: [RESULTS], damaged),
    "workbook": (
        read_results,
        lambda: [write_xlsx({"S": (["code", "PSA"], [["K7M2-9QXD", 1.5], ["A7M2-9QXE", "<5"]])})],
        damaged_anywhere,
    ),
    "qpcr": (read_run, _plates, damaged_anywhere),
    "plate map": (qpcr.read_plate_map, lambda: _folder("formats/qpcr_samples", "map*"), damaged),
    "dilution series": (
        _read_series,
        lambda: [haemolysis.series_csv(np.random.default_rng(0), ["miR-451a"], ["miR-23a"], 1)],
        damaged,
    ),
    "spectra": (seldi_reader.read, _spectra, damaged),
    "netcdf": (gcms_reader.read, _runs, damaged_anywhere),
    "msp": (msp.read, lambda: [gcms.library().encode()], damaged),
    "zip": (_read_zip, lambda: [zipped({"a/b.csv": RESULTS, "é.xml": mzml()})], damaged_anywhere),
    "model": (_read_model, lambda: _models("pls_da"), damaged_model),
    "bundle": (_read_bundle, _bundles, damaged_bundle),
}
# These compile code first, which takes too long for a test.
SLOW_PARSERS = {"other models": (_read_model, lambda: _models(*MODELS), damaged_model)}


@cache
def _sound(parser):
    read, make, _ = (PARSERS | SLOW_PARSERS)[parser]
    try:
        files = make()
        for data in files:
            read(data, "file")
    except Refusal as refusal:
        raise AssertionError(f"A sound file is refused: {refusal}") from None
    return files


def read_damaged(parser, seed):
    read, _, damage = (PARSERS | SLOW_PARSERS)[parser]
    files, rng = _sound(parser), random.Random(seed)
    read(damage(rng.choice(files), rng), "file")
