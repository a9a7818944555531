"""What was dropped, as stored files. Whatever cannot be kept is named, and sinks nothing else."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from django.conf import settings
from django.core.files.base import File
from django.template.defaultfilters import filesizeformat

from apps.core import files
from apps.core.inputs.sheets import check_bytes
from apps.core.models import StoredFile
from biomarker_science.design.codes import valid_codes
from biomarker_science.formats import archive
from biomarker_science.formats.archive import Packed
from biomarker_science.refusal import Problem, Refusal

# Django drops a file's folders, so the upload page joins them with a look-alike of the slash.
FOLDER_MARK = "\u2215"
NAME_LENGTH = 300
_NOTES = re.compile(r"^read[-_ ]?me|\.(pdf|docx?|rtf|md|html?|png|jpe?g|tiff?|log)$", re.I)
_OTHER_ARCHIVE = re.compile(r"\.(7z|rar|tar|tgz|tar\.(gz|bz2|xz))$", re.I)
_SHEET = re.compile(r"sample[-_ ]?sheet.*\.(csv|tsv|txt|xlsx?|ods)$", re.I)


@dataclass
class Intake:
    """`sheets` are the files that are named as a sample sheet is."""

    stored: list[tuple[str, StoredFile]] = field(default_factory=list)
    sheets: list[tuple[str, StoredFile]] = field(default_factory=list)
    passed_over: list[dict[str, str]] = field(default_factory=list)

    def note(self, name: str, cause: str) -> None:
        self.passed_over.append({"name": name, "cause": cause})

    @contextmanager
    def alone(self, name: str) -> Iterator[None]:
        """A refusal in the block concerns this one file."""
        try:
            yield
        except Refusal as refusal:
            self.note(name, str(Refusal(refusal.problems)))


def _unpacked(file: File, name: str) -> list[Packed]:
    inside = archive.members(file, name, settings.MAX_UPLOAD_FILES)
    if inside is None:
        return [Packed(name, file.size, file.chunks)]
    # A zip for each sample may carry the code in its own name alone.
    folder = f"{name}/" * bool(valid_codes(name.upper()))
    return [member._replace(path=folder + member.path) for member in inside]


def _check_limits(found: list[Packed]) -> None:
    if len(found) > settings.MAX_UPLOAD_FILES:
        raise Refusal(
            f"An upload may have {settings.MAX_UPLOAD_FILES:,} files (MAX_UPLOAD_FILES), counted "
            "unpacked. Send them in parts."
        )
    if sum(file.size for file in found) > settings.MAX_UPLOAD_BYTES:
        raise Refusal(
            f"An upload may hold {filesizeformat(settings.MAX_UPLOAD_BYTES)} at most "
            "(MAX_UPLOAD_BYTES), counted unpacked. Send it in parts."
        )


def take(dropped: list[File], *, with_sheets: bool) -> Intake:
    """Refuses only if the whole is past a limit, or nothing in it could be an instrument file."""
    intake, found = Intake(), []
    for file in dropped:
        name = (file.name or "").replace(FOLDER_MARK, "/")
        if not archive.is_litter(name):
            with intake.alone(name):
                found += _unpacked(file, name)
            _check_limits(found)
    # In one order, so that two uploads of the same files cannot each wait for the other.
    for path, size, pieces in sorted(found, key=lambda file: file.path):
        name, base = path[-NAME_LENGTH:].lstrip("/"), PurePosixPath(path).name
        with intake.alone(name):
            check_bytes(size)
            if _OTHER_ARCHIVE.search(base):
                raise Refusal("Only a zip is unpacked. Unpack this, and drop the folder.")
            if len(found) > 1 and _NOTES.search(base):
                raise Refusal("This is a note or a picture, not an instrument file.")
            is_sheet = with_sheets and len(found) > 1 and _SHEET.search(base)
            (intake.sheets if is_sheet else intake.stored).append((name, files.store(pieces())))
    if intake.stored:
        return intake
    if len(intake.passed_over) == 1:
        raise Refusal(intake.passed_over[0]["cause"], source=intake.passed_over[0]["name"])
    problems = [Problem(file["cause"], value=file["name"]) for file in intake.passed_over]
    raise Refusal(problems or "There is no instrument file among these.")
