"""A qPCR panel on its way to the choice of references, and the chosen set on its way back."""

from apps.analyses.setups import Adoption, Setup, Values
from apps.randomization.models import Round
from apps.studies.models import AssayVersion
from biomarker_science.qpcr.names import by_key, key
from biomarker_science.refusal import Refusal


def _from_assay(round: Round) -> Values:
    rules = round.assay_version.rules
    return {
        "features": rules.targets,
        "values": "cq",
        **{n: getattr(rules, n) for n in ("detection_limit", "spike_ins", "haemolysis_affected")},
    }


def _with_references(version: AssayVersion, names: list[str]) -> Values:
    """The newest version may know more than the one that the analysis ran under."""
    rules = version.rules
    targets, affected = by_key(rules.targets), by_key(rules.haemolysis_affected)
    for name in names:
        if key(name) not in targets:
            raise Refusal(f"{version} no longer has {name}. Enter the references under Set-up.")
        if key(name) in affected:
            raise Refusal(
                f"{version} lists {name} as affected by haemolysis. Recall the round under that "
                "version, and choose again."
            )
    is_same = set(map(key, names)) == set(map(key, rules.references))
    return {} if is_same else {"references": names}


SETUP = Setup(dictated=_from_assay, adoption=Adoption("references", _with_references))
