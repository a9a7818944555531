import gzip
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biomarker_science.formats import msp
from biomarker_science.refusal import Refusal

PEAKS = [(41, 120), (43, 999), (86, 200.5)]
PLAIN = "Name: Ketone\nNum Peaks: 3\n41 120\n43 999\n86 200.5\n"
SPELLINGS = {
    "NIST": "Name: Ketone\nSynon: Other name: x\nCAS#: 1-2-3; NIST#: 7\nNum Peaks: 3\n"
    "41 120; 43 999;\n86 200.5;\n",
    "NIST, annotated": 'Name: Ketone\nNum peaks: 3\n41 120 "C3H5 1/2"\n43 999 "?"\n86 200.5 "p"\n',
    "MoNA": 'Name: Ketone\nDB#: X1\nComments: "Name=no" "a=1"\nNum Peaks: 3\n41 120\n43 999\n'
    "86 2.005E2\n",
    "Golm": "Name: M1_A2,5\nSynon: MST N: Ketone\nNum Peaks: 3\n41:120 43:999 86:200.5 \n",
    "AMDIS": "NAME:Ketone\nFORM:C5H10O\nNUM PEAKS:  3\n(  41  120) (  43  999) \n(  86 200.5)\n",
    "MS-DIAL": "NAME: Ketone\nRETENTIONTIME: 2.1\nNum Peaks: 3\n41\t120\tC3H5\n43\t999\n"
    "86\t200.5\t[M]+\n",
    "matchms": "FORMULA: C5H10O\nCOMPOUND_NAME: Ketone\nNUM PEAKS: 3\n41.0\t120\n43,999\n86 200.5",
    "decimal commas": "name: Ketone\nnum peaks: 3\n41,0\t120\n43\t999\n86\t200,5\n",
    "commas between": "Name: Ketone\nNum Peaks: 3\n41,120,43,999,86,200.5\n",
    "remarks": f"# exported\n\n{PLAIN}// checked\n",
}


def spectra(library):
    pairs = [*zip(library.mz.tolist(), library.intensity.tolist(), strict=True)]
    spans = zip(library.entries, library.starts, library.starts[1:], strict=False)
    return [(entry.name, pairs[start:stop]) for entry, start, stop in spans]


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=list(SPELLINGS))
@pytest.mark.parametrize("between", ["\n", "\n\n\n"])
def test_each_spelling_gives_the_same_spectrum(text, between):
    twice = text.rstrip("\n") + between + text
    assert spectra(msp.read(twice.encode(), "a.msp")) == [("Ketone", PEAKS)] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_as_other_systems_save_it(encoding, ending):
    content = PLAIN.replace("Ketone", "Cétone (±)").replace("\n", ending).encode(encoding)
    assert spectra(msp.read(gzip.compress(content), "a.msp.gz")) == [("Cétone (±)", PEAKS)]


def test_facts_stay_with_their_entry_and_empty_entries_are_counted():
    text = f"{SPELLINGS['NIST']}Formula: late\n\n{PLAIN}\nName: none\nNum Peaks: 0\n\n"
    library = msp.read((text + SPELLINGS["matchms"]).encode(), "a.msp")
    assert [entry[1:] for entry in library.entries] == [("", "CAS 1-2-3"), ("", ""), ("C5H10O", "")]
    assert library.empty == 1


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (PLAIN[:-9], "line 8: Num Peaks is 3, which takes 6 numbers, but 4 follow"),
        (PLAIN + "90 1\n", "line 8: Num Peaks is 3, which takes 6 numbers, but 8 follow"),
        ("Name: a\nNum Peaks: 1\n41 1,200\n", "line 8: Num Peaks is 1"),
        (PLAIN.replace("999", "9x9"), 'line 10: "43 9x9" should be pairs'),
        (PLAIN.replace("999", "-999"), "line 10: An intensity should lie between"),
        (PLAIN.replace("200.5", "nan"), "line 11: An intensity should lie between"),
        (PLAIN.replace("41 ", "1e9 "), "line 9: An m/z should lie between"),
        (PLAIN.replace(": 3", ": many"), "line 8: Num Peaks should be a whole number"),
        (PLAIN.replace("Name", "Title"), "line 8: The entry that these peaks belong to has no"),
        ("Name: a\n41 1\n\n" + PLAIN, "line 7: This entry has no line Num Peaks"),
        ("Name: cut sh", "line 7: This entry has no line Num Peaks"),
    ],
)
def test_a_fault_is_named_by_its_line(second, said):
    with pytest.raises(Refusal, match=re.escape(f"a.msp, {said}")):
        msp.read(f"{PLAIN}\n{second}".encode(), "a.msp")


@pytest.mark.parametrize("content", [b"", b"mz,intensity\n41,1\n", b"PK\3\4\0\0\xff", b"<html>"])
def test_other_files_are_no_library(content):
    with pytest.raises(Refusal, match="not an MSP library"):
        msp.read(content, "a.msp")


@pytest.mark.parametrize(("limit", "most"), [("ENTRIES", 1), ("PEAKS", 5), ("BYTES", 60)])
def test_limits(monkeypatch, limit, most):
    monkeypatch.setattr(msp, f"MOST_{limit}", most)
    msp.read(PLAIN.encode(), "a.msp")
    with pytest.raises(Refusal, match="A library may hold"):
        msp.read(2 * PLAIN.encode(), "a.msp")


def test_a_name_cannot_write_an_entry_of_its_own():
    name = "α <b>\r\nNum Peaks: 1\u2028 1 1\n\nName: forged"
    written = msp.write([({"Name": name, "Comments": name}, PEAKS)])
    assert spectra(msp.read(written, "a.msp")) == [("α <b> Num Peaks: 1 1 1 Name: forged", PEAKS)]


@settings(max_examples=100, derandomize=True)
@given(st.integers(0, len(PLAIN)), st.text('01 ,;:.-e\n"(x', max_size=4), st.integers(0, 3))
def test_a_damaged_file_is_read_or_refused(at, put, cut):
    try:
        library = msp.read((PLAIN[:at] + put + PLAIN[at + cut :]).encode(), "a.msp")
    except Refusal as refusal:
        assert str(refusal).startswith("a.msp")  # noqa: PT017
    else:
        assert (library.intensity >= 0).all()
