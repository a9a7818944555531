"""A panel's names, taken from an export."""

from collections.abc import Iterable

from biomarker_science.design.codes import valid_codes
from biomarker_science.formats import qpcr
from biomarker_science.qpcr.names import by_key, key
from biomarker_science.qpcr.normalizing import is_small_rna, is_spike_in
from biomarker_science.qpcr.settings import QpcrSettings
from biomarker_science.refusal import Refusal


def _is_code(text: str) -> bool:
    return bool(valid_codes(text.upper()))


def targets_in(data: bytes, name: str) -> list[str]:
    """Those of an export or a plate map, in its order."""
    if qpcr.is_plate_map(data):
        frame = qpcr.read_plate_map(data, name).frame
    else:
        frame = qpcr.read(data, name, is_sample=_is_code).frame
    if not (names := [target for target in frame["target"].unique() if target]):
        raise Refusal("This export names no targets. Choose its plate map.", source=name)
    return names


def extended(settings: QpcrSettings, names: Iterable[str]) -> dict[str, list[str]]:
    """The targets and spike-ins with the new names added. Usual spike-ins are known by name."""
    known = by_key([*settings.targets, *settings.spike_ins])
    new = [name for same, name in by_key(names).items() if same not in known]
    return {
        "targets": [*settings.targets, *(name for name in new if not is_spike_in(name))],
        "spike_ins": [*settings.spike_ins, *filter(is_spike_in, new)],
    }


def on_every_card(settings: QpcrSettings) -> list[str]:
    """The controls among the targets: U6 and its like, and the assay's references."""
    references = by_key(settings.references)
    return [
        name
        for name in settings.targets
        if is_small_rna(name) or is_spike_in(name) or key(name) in references
    ]
