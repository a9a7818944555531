"""Whatever the bytes, a reader gives a consistent result or a Refusal."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomarker_science.formats import qpcr
from biomarker_science.formats.export import write_xlsx
from biomarker_science.formats.fragments import read_fragments
from biomarker_science.formats.table import read_table
from biomarker_science.refusal import Refusal
from tests.science.formats.damage import PARSERS, read_damaged

FILES = [path.read_bytes() for path in sorted((Path(__file__).parent / "samples").iterdir())]
FILES.append(write_xlsx({"S": (["Sample Name", "Dye", "Size", "Height"], [["a", "B", 1.5, 2]])}))
QPCR = [path.read_bytes() for path in sorted((Path(__file__).parent / "qpcr_samples").iterdir())]
PIECES = st.sampled_from(
    [
        *(bytes([byte]) for byte in b"\t,;\"'\r\n -.0123456789:/e\xe9\x1f"),
        *(b"NA", b"1e308", b"1,234", b"Height", b"sep=", b"\xef\xbb\xbf", b"13/01/24", b"0000"),
    ]
)
NOISE = st.lists(PIECES, max_size=12).map(b"".join) | st.binary(max_size=12)


@st.composite
def damaged(draw, files=FILES):
    data = draw(st.sampled_from([b"", b"a,b\n", *files]))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(data)))
        data = data[:start] + draw(NOISE) + data[start + draw(st.integers(0, 6)) :]
    return data


@given(damaged())
def test_tables(data):
    with suppress(Refusal):
        table = read_table(data, "t")
        assert table.frame.index.is_unique
        for column in table.columns[:8]:
            for read in (table.numbers, table.dates, table.booleans):
                with suppress(Refusal):
                    assert read(column).index.equals(table.frame.index)


@given(damaged())
def test_fragments(data):
    with suppress(Refusal):
        run = read_fragments(data, "t")
        assert set(run.arrays["reading"]) == set(run.readings.index)
        assert not (run.arrays["height"] < 0).any()


@given(damaged(QPCR))
def test_qpcr(data):
    assert qpcr.is_plate_map(data) in (True, False)
    with suppress(Refusal):
        wells = qpcr.read(data, "t")
        assert wells.frame["cq"].dropna().between(0, 100, inclusive="right").all()
        assert not wells.frame.drop(columns="cq").isna().any(axis=None)
        assert wells.summary["rows"]
    with suppress(Refusal):
        assert qpcr.read_plate_map(data, "t").frame["well"].str.fullmatch(r"[A-P]\d+").all()


@pytest.mark.parametrize("parser", PARSERS)
def test_every_parser_refuses_damage_and_raises_nothing_else(parser):
    """`make bench ARGS=file_fuzz` goes on from these seeds."""
    refused = 0
    for seed in range(15):
        try:
            read_damaged(parser, seed)
        except Refusal:
            refused += 1
    assert refused
