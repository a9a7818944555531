"""What a portal holds and shows, in terms that every later release must still give."""

import hashlib
import json
from functools import cache

import numpy as np
from django.test import Client

from apps.analyses.models import Analysis, FrozenModel, Revision
from apps.assays.models import Run
from apps.core import files
from apps.core.models import AuditEntry, StoredFile
from apps.randomization.models import Round
from apps.studies.models import Member
from biomarker_science.learning import frozen_file
from tests.world import Person

TRAIL = ["id", "at", "actor", "study_id", "sealed_by", "action", "subject", "old", "new", "reason"]
RESULT = ["code", "analyte", "value", "status"]


class Returning(Person):
    """Someone whose account is there already."""

    def __init__(self, study, post):
        member = Member.objects.get(study=study, user__email__startswith=f"{post}@")
        self.user, self.study, self.client = member.user, study, Client()
        self.client.force_login(self.user)


def _digest(rows):
    return hashlib.sha256(json.dumps(list(rows), default=str, sort_keys=True).encode()).hexdigest()


def stored():
    return {
        "files": _digest(StoredFile.objects.order_by("pk").values_list("sha256", "size")),
        "uploaded_bytes": sum(len(files.read(run.file)) for run in Run.objects.all()),
        "trail": _digest(AuditEntry.objects.order_by("pk").values_list(*TRAIL)),
        "revisions": sorted(Revision.objects.values_list("hash", flat=True)),
    }


def shown():
    person, rounds, summaries, scores = cache(Returning), {}, {}, {}
    for round in Round.objects.all():
        rows = person(round.study_id, "lab").rows("results", round.pk)
        rounds[f"{round.study}: {round}"] = {
            "kind": round.assay_version.assay.kind,
            "state": round.state,
            "results": sorted([row[name] for name in RESULT] for row in rows),
        }
    for analysis in Analysis.objects.exclude(report=None):
        found = person(analysis.round.study_id, "statistician").get("analysis", analysis.pk)
        summaries[str(analysis.pk)] = found["analysis"]["report"]["summary"]
    for model in FrozenModel.objects.all():
        text = person(model.study_id, "statistician").page("export-model", model.pk).text
        loaded = frozen_file.load(text)
        rows = np.arange(3)[:, None] + np.linspace(9, 11, len(loaded.features))
        scores[frozen_file.sha256(text)] = loaded.predict(rows).tolist()
    return {"rounds": rounds, "summaries": summaries, "scores": scores}
