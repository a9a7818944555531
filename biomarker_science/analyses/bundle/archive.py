"""A bundle as a zip of plain text files, each under a hash. Nothing in it is ever executed."""

import hashlib
import io
import os
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from biomarker_science.analyses.bundle import exact, wide_csv
from biomarker_science.analyses.bundle.contents import Bundle, Manifest, Numbers
from biomarker_science.refusal import Refusal

SUMS = "SHA256SUMS"
HASHED = ["README.txt", "analysis.json", "data.json", "data.csv", "expected.json"]
FINGERPRINT_DIGITS = 20
AGAIN = "Download the bundle again. To try other settings, add --set; for other data, give a table."
README = """\
An analysis from Biomarker Portal: {analysis}
{source}

To run it again, with no server, and check that every number is the same:

    biomarker-portal analyze {analysis} THIS-FILE.zip --out report.html

analysis.json   The settings, the seed, and the versions of the libraries that it ran with
data.json       The data that the command reads, with each column's type
data.csv        The same rows, for a spreadsheet or R
expected.json   The summary and the tables that it gave
SHA256SUMS      The hash of each file. The command refuses a bundle that does not match them

The command prints the bundle's fingerprint, which is the start of the hash of SHA256SUMS. A bundle
from the portal has it in its name, and so in the study's audit trail.

This bundle holds participants' outcomes and results. Keep it as you keep the study's data.
"""


def _sum_line(name: str, digest: str) -> str:
    return f"{digest}  {name}"


def _fingerprint(sums: bytes) -> str:
    return hashlib.sha256(sums).hexdigest()[:FINGERPRINT_DIGITS]


def _check_size(name: str, size: int) -> None:
    limit = int(os.environ.get("MAX_FILE_BYTES") or 512 * 2**20)
    if size > limit:
        raise Refusal(
            f"The bundle's {name} is larger than {limit / 2**20:,g} MB unpacked (the limit "
            "MAX_FILE_BYTES)."
        )


def pack(bundle: Bundle) -> tuple[bytes, str]:
    """The zip and its fingerprint. The same bundle always gives the same."""
    manifest = bundle.manifest
    files: dict[str, Iterable[bytes]] = {
        "README.txt": [README.format(analysis=manifest.analysis, source=manifest.source).encode()],
        "analysis.json": [manifest.model_dump_json(indent=2).encode()],
        "data.json": exact.dump(bundle.data),
        "data.csv": wide_csv.lines(bundle.data.table),
        "expected.json": [bundle.expected.model_dump_json(indent=1).encode()],
    }
    packed, sums = io.BytesIO(), b""
    # Measured digits hardly shrink further at a slower level.
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in files.items():
            digest, size = hashlib.sha256(), 0
            with archive.open(name, "w") as member:
                for piece in pieces:
                    _check_size(name, size := size + len(piece))
                    digest.update(piece)
                    member.write(piece)
            sums += f"{_sum_line(name, digest.hexdigest())}\n".encode()
        with archive.open(SUMS, "w") as member:
            member.write(sums)
    return packed.getvalue(), _fingerprint(sums)


def is_bundle(path: Path) -> bool:
    """Some browsers unpack a zip as they download it, so a folder is taken too."""
    return path.is_dir() or path.suffix.lower() == ".zip"


def _from_folder(folder: Path) -> dict[str, bytes]:
    files = {}
    for name in (*HASHED, SUMS):
        if (path := folder / name).is_file():
            _check_size(name, path.stat().st_size)
            files[name] = path.read_bytes()
    return files


def _from_zip(path: Path) -> dict[str, bytes]:
    files = {}
    with ZipFile(path) as archive:
        for entry in archive.infolist():
            if (name := PurePosixPath(entry.filename).name) not in (*HASHED, SUMS):
                continue
            if name in files:
                raise Refusal(f"The zip holds {name} twice. {AGAIN}")
            # Only these methods stop unpacking at the size that is asked for.
            if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile
            _check_size(name, entry.file_size)
            with archive.open(entry) as member:
                files[name] = member.read(entry.file_size)
    return files


def unpack(path: Path) -> tuple[Bundle, str]:
    """The bundle and its fingerprint."""
    try:
        files = _from_folder(path) if path.is_dir() else _from_zip(path)
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise Refusal(f"This is not a zip that can be read, or it is damaged. {AGAIN}") from None
    if missing := [name for name in (*HASHED, SUMS) if name not in files]:
        raise Refusal(
            f"This is not a whole bundle: it has no {', '.join(missing)}. Give a bundle as it was "
            "downloaded, a CSV file or a workbook."
        )
    stated = files[SUMS].decode(errors="replace").splitlines()
    found = {name: _sum_line(name, hashlib.sha256(files[name]).hexdigest()) for name in HASHED}
    if changed := [name for name, line in found.items() if line not in stated]:
        raise Refusal(
            f"The bundle has been changed since it was made. Not as {SUMS} records: "
            f"{', '.join(changed)}. {AGAIN}"
        )
    try:
        manifest = Manifest.model_validate_json(files["analysis.json"])
        expected = Numbers.model_validate_json(files["expected.json"])
        data = exact.load(files["data.json"])
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        raise Refusal(
            "The bundle is not in a form that this version reads. Use the version of "
            "biomarker-portal that its analysis.json names."
        ) from None
    return Bundle(manifest, data, expected), _fingerprint(files[SUMS])
