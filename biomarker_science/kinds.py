"""The kinds of assay that a study can use."""

from biomarker_science.assay_kind import AssayKind
from biomarker_science.gcms.kind import GCMS
from biomarker_science.general.kind import GENERAL
from biomarker_science.msa.kind import MSA
from biomarker_science.qpcr.kind import QPCR
from biomarker_science.seldi.kind import SELDI

KINDS: dict[str, AssayKind] = {kind.name: kind for kind in [MSA, SELDI, GCMS, QPCR, GENERAL]}
