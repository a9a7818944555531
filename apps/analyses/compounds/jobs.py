"""Reading a library, and taking spectra from the stored runs. Only workers import this."""

from itertools import count

import numpy as np

from apps.analyses import dataset, inputs, selectors
from apps.analyses.compounds.models import Identification, Library
from apps.assays import measurements
from apps.assays.models import Run
from apps.core import files
from apps.core.inputs.schema import validate
from apps.core.jobs import Attempt
from biomarker_science.analyses.settings import ClassifierSettings
from biomarker_science.formats import andi, msp
from biomarker_science.gcms.identify import peaks, report, spectra
from biomarker_science.refusal import Refusal

LISTED = 200
CHANGED = "The round's data have changed since the analysis ran. Run it again first."


def _read(stored: Library) -> msp.Library:
    return msp.read(files.read(stored.file), stored.name)


def read_library(attempt: Attempt, stored: Library) -> None:
    library = _read(stored)
    first = zip(library.entries[:LISTED], np.diff(library.starts).tolist(), strict=False)
    with attempt.commit():
        stored.entries, stored.empty_entries = len(library.entries), library.empty
        stored.first_entries = [entry._asdict() | {"peaks": size} for entry, size in first]
        stored.save(update_fields=["entries", "empty_entries", "first_entries"])


def _run_of(aliquot: str) -> Run:
    """The run that gave a code's trace. A code has one tube and one analyte."""
    for use in measurements.in_force(measurements.uses_of([aliquot])).values():
        return Run.objects.select_related("file").get(pk=use.run)
    raise Refusal(CHANGED)


def identify(attempt: Attempt, stored: Identification) -> None:
    analysis, round = stored.analysis, stored.round
    selectors.require_current(round)
    given = inputs.of(analysis, attempt)
    if given.hash != analysis.input_hash:
        raise Refusal(CHANGED)
    own = {k: v for k, v in analysis.settings.items() if k in ClassifierSettings.model_fields}
    groups = {"case": stored.case, "control": stored.control}
    settings = validate(ClassifierSettings, own | groups | {"model": [peaks.MODEL]})
    found = peaks.find(given.data, settings, attempt.executor(settings.seed))

    aliquots, opened = list(dataset.traces_of(round, analysis.revision)), count()
    wanted = {sighting.trace for peak in found.peaks for sighting in peak.sightings}

    def open_run(trace: int) -> spectra.Scans:
        attempt.progress(next(opened) / len(wanted))
        run = _run_of(aliquots[trace])
        return spectra.Scans(run.name, andi.read(files.read(run.file), run.name).arrays)

    measured = spectra.measure([peak.sightings for peak in found.peaks], open_run)
    made = report.of(found, measured, _read(stored.library) if stored.library else None)
    # In an open round, a rerun may have taken a run's place meanwhile.
    if not analysis.revision and selectors.is_stale(analysis):
        raise Refusal(CHANGED)
    if stored.library:
        made = made.model_copy(update={"methods": f"{made.methods} {_credit(stored.library)}"})
    with attempt.commit():
        stored.report = made.model_dump(mode="json")
        stored.save(update_fields=["report"])


def _credit(library: Library) -> str:
    return f"The library was {library.name}, with SHA-256 {library.file_id}."
