"""What a report says of the feature step that made its table."""

from apps.analyses.inputs import Input
from apps.analyses.models import Analysis
from biomarker_science.analyses import normalized
from biomarker_science.analyses.normalized import SECTION
from biomarker_science.report import Figure, Report, Table
from biomarker_science.report.display import counted


def added_to(report: Report, given: Input, analysis: Analysis) -> Report:
    if not (given.fitted and (traced := given.data.traced)):
        return normalized.described(report, given.data, bool(analysis.settings.get("frozen")))
    features, traces = counted(len(traced.positions), "feature"), len(traced.traces)
    if analysis.settings.get("frozen"):
        said = f"The {features} were measured as in the model's training, with nothing refitted."
    else:
        said = (
            f"The {features} were found once, without outcomes, in all {traces:,} usable samples "
            "of the round, and not anew for any part of them."
        )
    here = {"section": SECTION}
    figures = [Figure.model_validate(figure | here) for figure in given.fitted.figures]
    tables = [Table.model_validate(table | here) for table in given.fitted.tables]
    return report.model_copy(
        update={
            "notes": [*report.notes, said],
            "figures": [*report.figures, *figures],
            "tables": [*report.tables, *tables],
            "methods": f"{traced.step.method(traced.state)} {said} {report.methods}".strip(),
        }
    )


def taken_from(report: Report) -> Report:
    """With only the tables that the analysis makes again from a bundle, which has no traces."""
    return report.model_copy(update={"tables": [t for t in report.tables if t.section != SECTION]})
