import io
import struct
import zipfile

import pytest

from biomarker_science.formats.archive import members
from biomarker_science.formats.export import write_xlsx
from biomarker_science.refusal import Refusal


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def unpacked(data, name="runs.zip"):
    found = members(io.BytesIO(data), name, 100)
    return found and {file.path: b"".join(file.pieces()) for file in found}


def in_directory(data, offset, layout, value):
    """With one field of the first directory entry changed."""
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.index(b"PK\x01\x02") + offset, value)
    return bytes(changed)


def test_folders_are_kept_and_litter_is_not():
    litter = ["a/", "__MACOSX/a/._x.csv", "a/.DS_Store", "a/b/Thumbs.db", "~$sheet.xlsx"]
    files = {"a/b/x.csv": b"1,2", "c\\y.csv": b"3,4", "../é.csv": b"5"} | dict.fromkeys(litter, b"")
    assert unpacked(zipped(files)) == {"a/b/x.csv": b"1,2", "c/y.csv": b"3,4", "é.csv": b"5"}


def test_names_in_unmarked_utf8_are_read_as_such():
    assert list(unpacked(zipped({"ee.csv": b"5"}).replace(b"ee.", "é.".encode()))) == ["é.csv"]


def test_a_zip_that_is_a_format_is_one_file():
    book = write_xlsx({"Results": (["code"], [["x"]])})
    assert unpacked(book, "renamed.zip") is None
    assert unpacked(zipped({"rdml_data.xml": b"<rdml/>"}), "plate") is None
    assert unpacked(b"M/Z,Intensity", "plain.csv") is None
    assert unpacked(zipped({"book.xlsx": book})) == {"book.xlsx": book}


GOOD = zipped({"x.csv": b"1,2\n" * 50})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (GOOD[:-30], "cut short"),
        (in_directory(GOOD, 8, "<H", 1), "password"),
        (zipped({"x.csv": b"1"}, zipfile.ZIP_BZIP2), "not Deflate"),
        (zipped({"x.csv": bytes(9 * 2**20)}), "zip bomb"),
        (zipped({f"{n}.csv": bytes(2**20) for n in range(9)}), "zip bomb"),
        (in_directory(GOOD, 24, "<I", 10), "damaged"),
        (zipped({"inner.zip": GOOD}), "zip inside a zip"),
        (zipped({f"{n}{'x' * 60_000}": b"" for n in range(150)}), "MAX_UPLOAD_FILES"),
        (zipped({}), "no files"),
    ],
    ids=range(9),
)
def test_a_bad_zip_is_refused_with_its_cause(data, cause):
    with pytest.raises(Refusal, match=cause):
        unpacked(data)
