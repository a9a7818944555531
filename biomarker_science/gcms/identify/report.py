"""The table of candidate compounds, with a mirror plot for each peak."""

from dataclasses import dataclass
from typing import Any

from biomarker_science.formats.msp import Library
from biomarker_science.gcms import library as matching
from biomarker_science.gcms.identify import plot
from biomarker_science.gcms.identify.amounts import ALPHA, UNCLEAR
from biomarker_science.gcms.identify.peaks import MOST_PEAKS, RUNS, Peak, Peaks
from biomarker_science.gcms.identify.spectra import BASE_PEAK, SIGNAL_TO_NOISE, Measured
from biomarker_science.gcms.library import FEWEST_IONS, LEAST_SCORE, Match
from biomarker_science.report import Cell, Column, Figure, Report, Table, display
from biomarker_science.report.measures import counts, listed

MATCHES, LEADING = 3, 3
# Scores closer than this do not tell two compounds apart.
CLOSE = 0.02
NO_MATCH, NO_SPECTRUM, NO_LIBRARY = "No match", "No spectrum", "No library"
SPECTRA, DETAILS = "Spectra against their matches", "Matches, amounts and runs"
TENTATIVE = (
    "A library match is tentative. Isomers and related compounds give nearly the same spectrum, "
    "and retention times are not compared. Confirm a name by running the pure compound."
)
DESCRIPTIVE = (
    "The peaks were chosen for differing between these very participants, so their changes are "
    "overstated, and chance alone gives some. Trust them only if the classifier beats chance."
)


@dataclass(frozen=True)
class Compound:
    """`matches` is None where there is no library."""

    number: int
    peak: Peak
    measured: Measured
    matches: list[Match] | None

    @property
    def match(self) -> Match | None:
        return self.matches[0] if self.matches and self.matches[0].is_good else None

    @property
    def name(self) -> str:
        if not self.measured.spectrum:
            return NO_SPECTRUM
        if self.matches is None:
            return NO_LIBRARY
        return self.match.entry.name if self.match else NO_MATCH

    @property
    def title(self) -> str:
        return f"Peak {self.number} at {self.peak.second:,.1f} s"

    def doubts(self) -> str:
        measured, matches = self.measured, self.matches or []
        if not measured.spectrum:
            return "No ion rises above the background in most of the runs."
        said = []
        if measured.is_flank:
            said.append("It lies on a slope, so spectrum and change may be a neighbour's.")
        if self.peak.change.direction == UNCLEAR and self.number <= LEADING:
            said.append(
                "Its area does not clearly differ, so the model may be reading a shift in time."
            )
        if measured.agreement is None:
            said.append("Only one run gave a spectrum.")
        elif measured.agreement < LEAST_SCORE:
            said.append("The runs' spectra differ, so it may be a mixture.")
        if matches and matches[0].score >= LEAST_SCORE and not self.match:
            said.append("Too few ions are shared with the nearest entry.")
        if self.match and (
            close := [m.entry.name for m in matches[1:] if m.score >= self.match.score - CLOSE]
        ):
            said.append(f"{listed(close)} would fit about as well.")
        return " ".join(said)


def _compounds(found: Peaks, measured: list[Measured], library: Library | None) -> list[Compound]:
    unknowns = [one.spectrum for one in measured if one.spectrum]
    hits = iter(matching.search(library, unknowns, MATCHES) if library else [])
    return [
        Compound(number, peak, one, next(hits) if library and one.spectrum else None)
        for number, (peak, one) in enumerate(zip(found.peaks, measured, strict=True), 1)
    ]


def _opening(compounds: list[Compound]) -> Table:
    rows: list[list[Cell]] = []
    first_with: dict[str, int] = {}
    for c in compounds:
        doubts = c.doubts()
        if c.match and (first := first_with.setdefault(c.name, c.number)) != c.number:
            doubts = f"Peak {first} has the same match. {doubts}".strip()
        score = c.matches[0].score if c.matches else None
        start: list[Cell] = [c.number, round(c.peak.second, 1), c.peak.vip, c.peak.change.direction]
        rows.append([*start, c.name, score, doubts])
    return Table(
        title="Candidate compounds",
        note="In order of VIP, which is how much the model leans on a peak. The change is from the "
        f"controls' median to the cases'. A score is 1 for the same spectrum; under {LEAST_SCORE}, "
        f"or on fewer than {FEWEST_IONS} shared ions, it is no match.",
        columns=[
            *counts("Peak"),
            Column(title="Time (s)", format="number"),
            Column(title="VIP", format="decimal"),
            Column(title="Change in cases"),
            Column(title="Tentative match"),
            Column(title="Best score", format="decimal"),
            Column(title="Caution"),
        ],
        rows=rows,
    )


def _matches(compounds: list[Compound]) -> list[Table]:
    rows = [
        [c.number, *match.entry, match.score, match.shared_ions, "Yes" if match.is_good else "No"]
        for c in compounds
        for match in c.matches or []
    ]
    table = Table(
        title="The nearest library entries",
        section=DETAILS,
        columns=[
            *counts("Peak"),
            *(Column(title=title) for title in ("Name", "Formula", "Reference")),
            Column(title="Score", format="decimal"),
            *counts("Shared ions"),
            Column(title="Near enough"),
        ],
        rows=rows,
    )
    return [table] if rows else []


def _amounts(compounds: list[Compound]) -> Table:
    rows = []
    for c in compounds:
        cases, controls, auc, direction = c.peak.change
        ratio = cases / controls if min(cases, controls) > 0 else None
        medians = (float(f"{median:.4g}") for median in (cases, controls))
        extent = (round(second, 1) for second in c.peak.extent)
        rows.append([c.number, *extent, *medians, ratio, auc, direction])
    return Table(
        title="Amounts, one value a participant",
        section=DETAILS,
        note="An amount is the whole peak's area in the unwarped run, over the internal "
        "standard's, and averaged over a participant's runs. An AUC "
        f"above 0.5 means higher in cases. A change is {UNCLEAR.lower()} unless it agrees with the "
        f"medians and a Mann-Whitney test gives p < {ALPHA}. A ratio needs two medians above 0.",
        columns=[
            *counts("Peak"),
            *(Column(title=f"{end} (s)", format="number") for end in ("From", "To")),
            *(Column(title=f"Median of {side}", format="number") for side in ("cases", "controls")),
            *(Column(title=title, format="decimal") for title in ("Ratio", "AUC")),
            Column(title="Change in cases"),
        ],
        rows=rows,
    )


def _runs(compounds: list[Compound]) -> Table:
    return Table(
        title="Where each spectrum was taken",
        section=DETAILS,
        note="Times are each run's own, as the instrument's software shows them.",
        columns=[
            *counts("Peak"),
            Column(title="File"),
            *(Column(title=f"Time ({unit})", format="number") for unit in ("s", "min")),
            *counts("Ions"),
        ],
        rows=[
            [c.number, run, round(second, 2), round(second / 60, 3), len(own.mz) if own else 0]
            for c in compounds
            for run, second, own, _ in c.measured.taken
        ],
    )


def _figure(c: Compound) -> Figure:
    assert c.measured.spectrum
    nearest = c.matches[0] if c.matches else None
    said = "Above: the measured spectrum, less its background."
    if nearest:
        what = "its tentative match" if c.match else "the nearest entry, which is no match"
        said += f" Below: {what}, {nearest.entry.name} (score {display.decimal(nearest.score)})."
    return Figure(
        title=f"{c.title}: " + (f"perhaps {c.name}" if c.match else c.name.lower()),
        section=SPECTRA,
        caption=f"{said} {c.doubts()}".strip(),
        plotly=plot.mirror(c.measured.spectrum, nearest.spectrum if nearest else None),
    )


def _answer(compounds: list[Compound], has_library: bool) -> str:
    peaks = f"Of the {display.counted(len(compounds), 'peak')} that the PLS-DA model leans on most"
    if not has_library:
        with_spectrum = sum(bool(c.measured.spectrum) for c in compounds)
        return (
            f"{peaks}, {with_spectrum} gave a spectrum; the study has no library to name them by."
        )
    matched = [c for c in compounds if c.match]
    if not matched:
        return f"{peaks}, none matches an entry of the library."
    first = matched[0]
    return (
        f"{peaks}, {len(matched)} {'has' if len(matched) == 1 else 'have'} a tentative match, led "
        f"by {first.name} (change in cases: {first.peak.change.direction.lower()})."
    )


def _methods(found: Peaks, library: Library | None) -> str:
    cohort, y = found.gathered.cohort, found.gathered.people.y
    cases, controls = (listed(cohort.group_names(case=side)) for side in (True, False))
    said = (
        f"PLS-DA with {display.counted(found.components, 'component')} was fitted to "
        f"{display.counted(int(y.sum()), 'case')} ({cases}) and "
        f"{display.counted(int((~y).sum()), 'control')} ({controls}), one row a participant. Its "
        f"highest peaks of VIP, at most {MOST_PEAKS} and none under 1, were each looked up in the "
        f"strongest run of the {RUNS} participants in whom they were strongest, at those runs' "
        "unwarped times. The line between the quietest scans to either side was subtracted, ions "
        f"within {SIGNAL_TO_NOISE} SD of their noise were dropped, and the spectra were scaled to "
        f"a base peak of {BASE_PEAK} and combined by their median. A change compares the whole "
        "peak's area in the unwarped runs, one value a participant."
    )
    if library:
        said += (
            f" They were set against {len(library.entries):,} library spectra at whole masses, "
            "within the masses that the runs hold, by the cosine of m/z × √intensity."
        )
    return said


def _as_data(c: Compound) -> dict[str, Any]:
    spectrum = c.measured.spectrum
    return {
        **{"peak": c.number, "second": c.peak.second, "change": c.peak.change.direction},
        "match": c.name if c.match else None,
        "score": c.matches[0].score if c.matches else None,
        "spectrum": [*zip(spectrum.mz, spectrum.intensity, strict=True)] if spectrum else [],
    }


def of(found: Peaks, measured: list[Measured], library: Library | None) -> Report:
    compounds, cohort = _compounds(found, measured, library), found.gathered.cohort
    sides = (" + ".join(cohort.group_names(case=side)) for side in (True, False))
    return Report(
        title=f"Compounds: {' vs '.join(sides)}",
        answer=_answer(compounds, library is not None),
        notes=[
            *filter(None, [found.bias]),
            *cohort.data.notes,
            *[TENTATIVE] * (library is not None),
            DESCRIPTIVE,
        ],
        summary={"peaks": len(compounds), "matched": sum(bool(c.match) for c in compounds)},
        figures=[_figure(c) for c in compounds if c.measured.spectrum],
        tables=[_opening(compounds), *_matches(compounds), _amounts(compounds), _runs(compounds)],
        methods=_methods(found, library),
        artifacts={"peaks": list(map(_as_data, compounds))},
    )
