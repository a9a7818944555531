"""The pages that tell the miRNA study's story. Their numbers stay on the pages themselves."""

from apps.analyses.haemolysis.models import DilutionSeries
from apps.studies.models import Study
from biomarker_portal.demo.tour import Pages, Stop


def tour(study: Study) -> list[Stop]:
    pages, external = Pages(study), study.rounds.order_by("created_at")[3]
    series = DilutionSeries.objects.filter(assay__study=study).earliest("number")
    first, updated = pages.models[:2]
    return [
        Stop(
            "Red cells raise some miRNAs",
            "A dilution series shows which. The assay adopts it, so none of them can become a "
            "reference or enter a signature.",
            "See the series",
            pages.of("series", series),
        ),
        Stop(
            "Discovery needs references",
            "On a large panel, a few steady miRNAs are chosen to stand in for the global mean.",
            "See the references",
            pages.analysis("references"),
        ),
        Stop(
            "Screening finds the candidates",
            "The simulator raised miR-21-5p, miR-378a-3p and miR-342-3p in cancer, and lowered "
            "miR-150-5p. Any other hit is a false discovery.",
            "See the volcano plot",
            pages.analysis("screening"),
        ),
        Stop(
            "A custom panel measures them again",
            "It has the hits and the references, and runs the same plasma under new codes. Each "
            "platform has offsets of its own, so the signature is fitted on this one.",
            "Compare the platforms",
            pages.analysis("platforms"),
        ),
        Stop(
            "A second cohort gives the signature",
            "The whole search is repeated in each fold of the cross-validation.",
            "Read the signature",
            pages.analysis("signature"),
        ),
        Stop(
            "It is frozen",
            "The file holds its formula, its threshold and its reference miRNAs.",
            "See the model",
            pages.of("model", first),
        ),
        Stop(
            "Four other hospitals put it on trial",
            "The plan was registered before the lab ran a sample. A high AUC is not enough: the "
            "cases are too few to show that sensitivity meets its aim.",
            "Read the verdict",
            pages.of("report", external),
        ),
        Stop(
            "Its risks need adjusting there",
            "Cancer is rarer in that cohort, and its signal weaker. The report compares the "
            "hospitals, chooses an update, and asks what the signature adds to FIT.",
            "Read the update",
            pages.analysis("update"),
        ),
        Stop(
            "The update is a new model",
            "It names its parent. The external cohort has now trained it, and cannot validate it.",
            "See the updated model",
            pages.of("model", updated),
        ),
    ]
