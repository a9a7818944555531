"""The pages that tell the SELDI-TOF study's story. Their numbers stay on the pages themselves."""

from apps.studies.models import Study
from biomarker_portal.demo.seldi_labs import LABS
from biomarker_portal.demo.tour import Pages, Stop


def tour(study: Study) -> list[Stop]:
    training, validation = study.rounds.order_by("created_at")[:2]
    pages = Pages(study)
    return [
        Stop(
            "A lab runs an archive of sera",
            f"{LABS[0]} spots each twice, under blind codes. A model of its ratings excludes the "
            "degraded spectra. No person rated these: the simulator gave its own truth.",
            "See the spectra’s quality",
            pages.of("spectrum-quality", training),
            role="lab",
        ),
        Stop(
            "The classifier looks good",
            "It tells cases from controls, even among people whom it has not seen.",
            "Read the classifier",
            pages.of("analysis", pages.models[0].analysis),
        ),
        Stop(
            "The bias audit says why",
            "Most cases were frozen years before the first control, and several peaks follow "
            "the time in the freezer.",
            "Read the audit",
            pages.analysis("bias"),
        ),
        Stop(
            "The spectra show it",
            "In order of collection, the recent cases look just like the controls.",
            "See the heat maps",
            pages.analysis("heat_maps"),
        ),
        Stop(
            "It goes on trial all the same",
            "The model is frozen and a plan is registered, before six labs each run 84 fresh "
            "samples three times.",
            "Read the plan",
            pages.of("plan", validation),
        ),
        Stop(
            "The labs agree with each other",
            "They make the same calls, largely because they call almost everyone healthy.",
            "See their agreement",
            pages.of("model-matrix", validation),
        ),
        Stop(
            "The validation fails",
            "Cases and controls were collected side by side this time, and the classifier misses "
            "the cases at every lab.",
            "Read the verdict",
            pages.of("report", validation),
        ),
        Stop(
            "No other peak would have done",
            "The training set’s best peaks are no better than chance in the new samples.",
            "Follow the peaks",
            pages.analysis("peak_errors"),
        ),
    ]
