"""A zip of instrument files, judged by its directory before anything is unpacked."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple, cast

from biomarker_science.formats.characters import composed
from biomarker_science.formats.packed import MAX_RATIO, SMALL_BYTES
from biomarker_science.refusal import Refusal

PIECE_BYTES = 2 * 2**20
_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
# Zips that are one file to a reader, known by name or by a member that only they have.
_FORMAT_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".ods", ".rdml", ".rdm", ".eds", ".cdf"}
_FORMAT_MEMBERS = {"[Content_Types].xml", "mimetype", "rdml_data.xml"}
_LITTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_DIRECTORY_BYTES_A_FILE = 1600
# zipfile bounds what one read unpacks for deflate alone.
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# More members than a zip that is one file has.
_FORMAT_FILES = 1000
_RDML_ROOT = re.compile(rb"<(\w+:)?rdml[\s>]")


class Packed(NamedTuple):
    """A file that is yet to be read. `pieces` may raise a Refusal, which concerns it alone."""

    path: str
    size: int
    pieces: Callable[[], Iterator[bytes]]


def is_litter(path: str) -> bool:
    """What an operating system or an open spreadsheet leaves in a folder."""
    parts = path.casefold().split("/")
    return parts[-1].startswith(("._", "~$")) or not _LITTER.isdisjoint(parts)


def _is_zip(name: str, start: bytes) -> bool:
    return start.startswith(_STARTS) and PurePosixPath(name).suffix.lower() not in _FORMAT_SUFFIXES


class _ShortReads:
    """zipfile takes the whole directory in one read, and is slow over a million entries."""

    def __init__(self, file: IO[bytes], most_files: int) -> None:
        self.file, self.most_files = file, most_files

    def read(self, size: int = -1) -> bytes:
        if size > max(SMALL_BYTES, _DIRECTORY_BYTES_A_FILE * self.most_files):
            raise Refusal(
                f"It lists over {self.most_files:,} files (MAX_UPLOAD_FILES). Send it in parts."
            )
        return self.file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


def _path(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:
        # macOS and Linux write UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    parts = composed(name).replace("\\", "/").split("/")
    return "/".join(p for p in parts if p not in ("", ".", ".."))


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """zipfile stops at the declared size, so one that lies fails its checksum."""
    try:
        with archive.open(member) as file:
            if _is_zip(member.filename, start := file.read(4)):
                raise Refusal("This is a zip inside a zip. Send it by itself.")
            yield start
            yield from iter(partial(file.read, PIECE_BYTES), b"")
    except _DAMAGE:
        raise Refusal("Its part of the zip is damaged. Make the zip again.") from None


def _check(members: list[zipfile.ZipInfo], size: int) -> None:
    if any(member.flag_bits & 1 for member in members):
        raise Refusal("The zip has a password. Make one without.")
    if any(m.compress_type not in _BOUNDED for m in members):
        raise Refusal("The zip's compression is not Deflate. Unpack it, and drop the folder.")
    sizes = [(member.file_size, member.compress_size) for member in members]
    sizes.append((sum(member.file_size for member in members), size))
    if any(full > max(SMALL_BYTES, MAX_RATIO * packed) for full, packed in sizes):
        raise Refusal(
            f"It unpacks to more than {MAX_RATIO} times its size, as a zip bomb does. "
            "If it holds instrument files, unpack it and drop the folder."
        )


def _open(file: IO[bytes], most_files: int) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(cast(IO[bytes], _ShortReads(file, most_files)))
    except _DAMAGE:
        raise Refusal("The zip is cut short or damaged. Copy it again.") from None


def _rdml_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """RDML's XML has no fixed name, so its root element is looked for."""
    found = [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(".xml") and not is_litter(_path(member))
    ]
    found = [member for member in found if member.filename == "rdml_data.xml"] or found
    if len(found) != 1:
        return None
    if found[0].filename == "rdml_data.xml":
        return found[0]
    if found[0].compress_type in _BOUNDED:
        with suppress(*_DAMAGE), archive.open(found[0]) as file:
            if _RDML_ROOT.search(file.read(1000)):
                return found[0]
    return None


def rdml_member(data: bytes) -> Packed | None:
    """The XML of an RDML file, within the limits on any zip. None for anything else."""
    # Bio-Rad's starts with the mark of a zip that spans disks.
    if not data.startswith((*_STARTS, b"PK\x07\x08")):
        return None
    archive = _open(io.BytesIO(data), _FORMAT_FILES)
    if (member := _rdml_member(archive)) is None:
        return None
    _check([member], len(data))
    return Packed(_path(member), member.file_size, partial(_pieces, archive, member))


def members(file: IO[bytes], name: str, most_files: int) -> list[Packed] | None:
    """A zip's files, without folders and litter. None for anything that a reader should get."""
    size = file.seek(0, 2)
    file.seek(0)
    if not _is_zip(name, file.read(4)):
        return None
    archive = _open(file, most_files)
    if _FORMAT_MEMBERS.intersection(archive.namelist()):
        return None
    if len(archive.infolist()) == 1 and _rdml_member(archive):
        return None
    kept = [
        member
        for member in archive.infolist()
        if not (member.filename.endswith(("/", "\\")) or is_litter(_path(member)))
    ]
    if not kept:
        raise Refusal("The zip holds no files.")
    _check(kept, size)
    return [Packed(_path(m), m.file_size, partial(_pieces, archive, m)) for m in kept]
