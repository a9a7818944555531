"""How well labs' numbers agree."""

from biomarker_science.analyses.agreement.numbers import plot, tables, words
from biomarker_science.analyses.agreement.numbers.findings import Findings, find
from biomarker_science.analyses.agreement.numbers.tables import of_other_markers
from biomarker_science.analyses.agreement.tables import BY_PAIR, PAIRS_IN_FULL
from biomarker_science.report import Report

__all__ = ["find", "of_other_markers", "report"]


def report(found: Findings, section: str) -> Report:
    drawn = [pair for pair in found.pairs if pair.differences.sd is not None]
    place = section if len(found.pairs) == 1 else BY_PAIR
    return Report(
        title="Numbers",
        answer=words.answer(found),
        notes=words.notes(found),
        summary=found.summary(),
        figures=[
            figure(pair, found).model_copy(update={"section": place})
            for pair in (drawn if len(found.pairs) <= PAIRS_IN_FULL else [])
            for figure in (plot.bland_altman, plot.lab_against_lab)
        ],
        tables=tables.of_headline(found, section),
        methods=words.methods(found),
        artifacts={
            "number_pairs": [
                {"first": pair.labs[0], "second": pair.labs[1], **pair.summary()}
                for pair in found.pairs
            ]
        },
    )
