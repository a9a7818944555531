"""An analysis with its data, settings and expected numbers, in a zip that runs again anywhere."""

from biomarker_science.analyses.bundle.archive import is_bundle, pack, unpack
from biomarker_science.analyses.bundle.contents import Bundle, Manifest, Numbers, versions

__all__ = ["Bundle", "Manifest", "Numbers", "is_bundle", "pack", "unpack", "versions"]
