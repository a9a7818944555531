"""What a report says of normalization."""

from typing import TYPE_CHECKING

from biomarker_science.report.display import counted
from biomarker_science.report.measures import listed
from biomarker_science.traces import State

if TYPE_CHECKING:
    from biomarker_science.report import Table


def _reference(state: State) -> str:
    members = state["members"]
    if state["way"] == "references":
        mean = "mean Cq of the references" if len(members) > 1 else "Cq of the reference"
        return f"the {mean} {', '.join(members)}"
    if state["way"] == "global_mean":
        return f"the global mean Cq of the {len(members):,} miRNAs detected in every sample"
    return f"the global mean Cq of those of {len(members):,} miRNAs that the sample has detected"


def method(state: State) -> str:
    said = f"Each feature is −ΔCq: {_reference(state)}, minus the miRNA's Cq. "
    if state["way"] != "references":
        said += (
            "That mean (Mestdagh 2009) leaves out spike-ins, small-RNA controls and miRNAs that "
            "haemolysis affects. "
        )
    return said + (
        "A non-detect enters no mean. It takes its miRNA's floor, the highest bound that a "
        "non-detect of it had in fitting, and so does a detected value under that floor."
    )


def notes(state: State, is_frozen: bool) -> list[str]:
    said = [f"Normalized to {_reference(state)}. Values are −ΔCq: higher means more miRNA."]
    if is_frozen:
        return said
    if rare := state["rare"]:
        said.append(
            f"Left out without looking at outcomes: {counted(len(rare), 'miRNA')} detected in "
            f"fewer than {state['least_detected']:,} of {state['samples']:,} samples."
        )
    if affected := ", ".join(state["affected"]):
        said.append(
            f"Affected by haemolysis, but kept as asked: {affected}."
            if state["keeps_affected"]
            else "Affected by haemolysis, and so left out of signatures and classifiers unless "
            f"named as features: {affected}."
        )
    if references := state["affected_references"]:
        said.append(
            f"Haemolysis affects the reference {listed(references)}, and through it every feature."
        )
    return said


def explain(state: State) -> "list[Table]":
    from biomarker_science.report import Column, Table

    roles = {
        "References" if state["way"] == "references" else "In the global mean": state["members"],
        "Features": state["features"],
        "Of those, affected by haemolysis": state["affected"],
        "Left out: detected in too few samples": state["rare"],
        "Left out: spike-ins and controls": state["controls"],
    }
    pairs = zip(state["features"], state["floor"].tolist(), strict=True)
    floors = [[name, floor] for name, floor in pairs if floor > float("-inf")]
    tables = [
        Table(
            title="Targets in normalization",
            columns=[Column(title=title) for title in ("Role", "Targets", "Names")],
            rows=[[role, f"{len(n):,}", ", ".join(n)] for role, n in roles.items() if n],
        ),
        Table(
            title="Floors of miRNAs with non-detects",
            note="Non-detects and lower values all count as this one, whatever was loaded.",
            columns=[Column(title="miRNA"), Column(title="Floor (−ΔCq)", format="decimal")],
            rows=floors,
        ),
    ]
    return [table for table in tables if table.rows]
