"""Studies in which every name is a formula and a link, and a search for one that took effect."""

import base64
import io
import json
import re
import zipfile
from html.parser import HTMLParser

import numpy as np
from django.db.models import F, Value
from django.db.models.functions import Concat
from django.urls import reverse

from apps.analyses.models import Analysis
from apps.assays.models import Run
from apps.core.models import User
from apps.randomization.models import Aliquot, Batch, Round
from apps.specimens.models import Participant, Specimen, Visit
from apps.studies import models as design
from biomarker_science.simulate import gcms, qpcr
from biomarker_science.simulate.haemolysis import series_csv
from tests.access.crawl import Answer, crawl
from tests.core.drain import drain
from tests.qpcr_world import QpcrWorld
from tests.trace_world import GcmsWorld, SeldiWorld, TraceWorld
from tests.world import CASE, CONTROL, World, file

# Short, since plots cut long labels.
TAG = "<a href=q>"
ODD = f"=cmd(){TAG}"
GROUPS = {"case": [ODD + CASE], "control": [ODD + CONTROL]}
FEW = {"splits": 2, "permutations": 0, "test_share": 0.2}
_LIVE_TAG = re.compile(r"<a ?href", re.IGNORECASE)
_LIVE_CELL = re.compile(r'(?:^\ufeff?|,)"?=cmd', re.IGNORECASE | re.MULTILINE)


def _in_plot(value, path):
    if isinstance(value, str) and _LIVE_TAG.search(value):
        yield f"markup in a plot, at {path}: {value[:80]}"
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _in_plot(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from _in_plot(inner, path)


class _Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.faults = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        link = attrs.get("href") or ""
        if link.lower() == "q":
            self.faults.append(f"markup in a page, on line {self.getpos()[0]}")
        if embedded := re.match(r"data:(.*?);base64,", link):
            self.faults += faults_in(base64.b64decode(link[embedded.end() :]), embedded[1])
        if figure := attrs.get("data-figure"):
            self.faults += _in_plot(json.loads(figure), "figure")


def faults_in(content, kind):
    """`kind` is a media type or a file's name."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as parts:
            return [f for name in parts.namelist() for f in faults_in(parts.read(name), name)]
    text = content.decode(errors="replace")
    if kind.endswith("html"):
        return _Page(text).faults
    if kind.endswith(("csv", "tab-separated-values")):
        return [f"a formula in {kind}"] * bool(_LIVE_CELL.search(text))
    if kind.endswith(("xml", "svg")):
        is_live = re.search("<f[ >]|<hyperlink", text) or _LIVE_TAG.search(text)
        return [f"a formula or link in {kind}"] * bool(is_live)
    return []


def looked_at(person, url):
    """The response, and what is wrong with it."""
    person.client.raise_request_exception = False
    response = person.client.get(url)
    content, kind = response.getvalue(), response.get("Content-Type", "").partition(";")[0]
    is_as_uploaded = re.search(r"/runs/[^/]+/file/$", url)
    faults = [] if is_as_uploaded else faults_in(content, kind)
    faults += ["status 500"] * (response.status_code == 500)
    header = response.get("Content-Disposition", 'attachment; filename="a"')
    if not re.fullmatch(r"""attachment; filename(="([^"\\]|\\.)*"|\*=utf-8''[^\s;"]*)""", header):
        faults.append(f"a broken header: {header}")
    text = content.decode(errors="replace")
    return Answer(response.status_code, "", kind, text), [f"{url}: {fault}" for fault in faults]


def search(world, people):
    """Follows every link. Gives the faults, and how many answers held a planted name."""
    faults, seen, asked = [], 0, set()
    world.rounds = dict(
        enumerate(Round.objects.filter(study=world.study).values_list("pk", flat=True))
    )
    # The page of one of these stands for the others.
    many = (Aliquot, Batch, Participant, Run, Specimen, Visit)
    alike = {str(pk): kind for kind in many for pk in kind.objects.values_list("pk", flat=True)}
    for person in people:

        def get(url, person=person):
            nonlocal seen
            # The API answers in JSON, or with the same files as the pages.
            if url in asked or url.startswith("/api/"):
                return Answer(0, "", "", "")
            answer, found = looked_at(person, url)
            if answer.status == 200:
                asked.add(url)
            faults.extend(found)
            seen += "=cmd" in answer.text
            return answer

        crawl(world, get, alike)
    return faults, seen


def rename(world):
    """Afterwards, since the worlds' steps go by their usual names."""
    odd = Concat(Value(ODD), F("name"))
    for model in (design.Site, design.Lab, design.OutcomeGroup, design.Cohort, design.Assay, Round):
        model.objects.filter(study=world.study).update(name=odd)
    design.Study.objects.filter(pk=world.study).update(name=Concat(odd, Value('";é')))
    User.objects.filter(email__endswith=f"@{world.name}.example").update(name=odd)
    return world


def analysed(world, name, **settings):
    started = world.statistician.post(f"new-{name}", world.round, body=settings)["id"]
    drain()
    analysis = world.monitor.get("analysis", started)["analysis"]
    assert analysis["report"], analysis["job"]
    return started


def _run(world, qc_percent=100, **options):
    world.enrol(7, 7).open_round().randomize(qc_percent, replicates=1).deliver()
    for seed, (lab, by) in enumerate(world.labs.items()):
        if world.sheet(lab):
            files = world.files(lab, seed, **options)
            world.confirm(world.send({f"{ODD} {n}": c for n, c in files.items()}, by), by)
    return world


def _frozen(world, model):
    classifier = analysed(world, "classifier", model=[model], **GROUPS, **FEW)
    frozen = world.statistician.post("freeze", classifier, body={"label": ODD})["id"]
    drain()
    return world.monitor.get("model", frozen)["model"]["hash"]


class _OddPanel(QpcrWorld):
    def __init__(self, name):
        usual = qpcr.panel(10)
        kept = {*qpcr.REFERENCES, "hsa-miR-451a", "hsa-miR-23a-3p"}
        self.panel = {ODD * (n not in kept) + n: mirna for n, mirna in usual.items()}
        TraceWorld.__init__(self, name, **qpcr.settings(self.panel), references=qpcr.REFERENCES)


def small_qpcr():
    world = rename(_run(_OddPanel("qpcr"), qc_percent=0)).lock().unblind()
    for name in ("screening", "explore", "references"):
        analysed(world, name, **GROUPS)
    return world


def whole_qpcr():
    world = _run(_OddPanel("panel"))
    first = world.round
    second = world.open_round("Second").randomize().deliver().run_labs().round
    rename(world).lock().unblind().round = first
    marker = f"{ODD}hsa-miR-21-5p"
    world.lock().unblind()
    for name in ("screening", "explore", "references"):
        analysed(world, name, **GROUPS)
    analysed(world, "signature", candidates=2, repeats=1, permutations=1, **GROUPS)
    analysed(world, "platforms", other_round=second, references=qpcr.REFERENCES, plots=[marker])
    _frozen(world, "pls_da")
    series = series_csv(np.random.default_rng(1), ["miR-451a", marker], ["miR-23a-3p"])
    world.lab.post("dilution-series", world.assay, body={"file": file(f"{ODD}.csv", series)})
    drain()
    return world


def seldi():
    world = _run(SeldiWorld("seldi"))
    first = world.round
    world.enrol(first=101, cohort="zzLater").open_round("Second", cohort="zzLater")
    second = world.randomize(qc_percent=100).deliver().run_labs().round
    rename(world).round = first
    model = _frozen(world.lock().unblind(), "boosted_logistic")
    world.round = second
    world.statistician.post("model-agreement", second, body={"frozen": model})
    drain()
    world.lock().unblind()
    for name in ("heat-maps", "peak-errors"):
        analysed(world, name, frozen=model, best_peaks=1)
    return world


def chromatograms():
    world = rename(_run(GcmsWorld("gcms"), qc_percent=0)).lock().unblind()
    library = gcms.library().replace("Simulated compound", ODD)
    world.coordinator.post("libraries", body={"file": file(f"{ODD}.msp", library)})
    warp = {"shortest_segment": 20, "longest_segment": 20, "least_slack": 2, "most_slack": 2}
    contrasts = analysed(world, "contrasts", model=["pls_da"], **GROUPS, **FEW, **warp)
    world.statistician.post("identify-compounds", contrasts)
    analysed(world, "explore", **warp)
    return world


def microsatellites():
    world = World("msa").enrol().open_round().randomize().ship().receive().run_labs()
    field = {"name": "note", "table": "visit", "type": "text", "label": ODD}
    world.coordinator.post("fields", body=field)
    visit = {"participant": "zzP001", "visit": "zzbaseline", "note": ODD, "stage": ODD}
    world.data_manager.patch("visits", body=visit)
    return rename(world).plan(**GROUPS).lock().unblind()


def table():
    """Markers, fields and values that come from a file's headers and cells."""
    world = World("table")
    content = f"participant,outcome,site,{ODD}a,{ODD}b,{ODD}c\n" + "".join(
        f"{ODD}{n},{ODD}{n % 2},{ODD}{n % 3},{n % 7 + n % 2}.5,{n % 5}.5,{ODD}{n // 20}\n"
        for n in range(40)
    )
    form = {"file": file(f"{ODD}.csv", content), "case": f"{ODD}1", "marker": f"{ODD}a"}
    made = world.coordinator.client.post(reverse("api:table"), {**form, "direction": "higher"})
    assert made.status_code == 200, made.text
    drain()
    world.study = world.coordinator.study = made.json()["study"]
    return world


def reports_of(world):
    """The address of each analysis's page and files."""
    for pk in Analysis.objects.filter(round=world.round).values_list("pk", flat=True):
        yield world.monitor.url("analysis", pk)
        for query in ("export=xlsx", "export=bundle", "table=1"):
            yield f"{world.monitor.url('export-analysis', pk)}?{query}"
