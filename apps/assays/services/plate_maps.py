"""Which of the dropped files are plate maps, and whose."""

import re
from pathlib import PurePosixPath

from apps.assays.services.intake import Intake
from apps.core import files
from apps.core.models import StoredFile
from biomarker_science.formats.qpcr.plate_map import MAX_MAP_BYTES, is_plate_map
from biomarker_science.refusal import Refusal

Named = tuple[str, StoredFile]
_MAP_WORDS = re.compile(r"(plate[\W_]*)?(map|layout)(?![a-z])")


def _stem(name: str) -> str:
    path = PurePosixPath(name.casefold())
    words = re.findall(r"[^\W_]+", _MAP_WORDS.sub(" ", path.stem))
    return str(path.parent / " ".join(words))


def pair(taken: Intake) -> dict[str, Named]:
    """Take the maps out of `taken`, and give each by its export's name.

    A map names samples, so it never serves two plates. Any doubt leaves it for a person to add.
    """
    maps = [
        (name, file)
        for name, file in taken.stored
        if file.size <= MAX_MAP_BYTES and is_plate_map(files.read(file))
    ]
    taken.stored = [named for named in taken.stored if named not in maps]
    exports, found = [name for name, _ in taken.stored], {}
    if not exports:
        raise Refusal(
            "This is a plate map alone. Drop it together with its export, or open the export's "
            'upload and choose "Add its plate map".',
            source=maps[0][0],
        )
    stems = [_stem(name) for name, _ in maps]
    for (name, file), stem in zip(maps, stems, strict=True):
        own = [e for e in exports if len(maps) == len(exports) == 1 or _stem(e) == stem]
        if len(own) == stems.count(stem) == 1:
            found[own[0]] = name, file
        else:
            taken.note(name, "It is not clear whose plate map this is. Add it to its export below.")
    return found
