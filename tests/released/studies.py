"""A tiny simulated study of each assay kind, each taken past its lock."""

from apps.assays.models import Result, StoredTrace
from tests.apps.test_frozen import AIMS, freeze, report_results, second_cohort, train
from tests.apps.test_withdrawal_in_analyses import withdraw
from tests.core.drain import drain
from tests.qpcr_world import QpcrWorld
from tests.trace_world import GcmsWorld, SeldiWorld
from tests.world import CONTROL, PASSWORD, World


def amend(world, **more):
    body = {"reason": "Simulated correction", **more}
    amendment = world.data_manager.post("amendments", world.round, body=body)
    world.coordinator.post("approve-amendment", amendment["id"], body={"password": PASSWORD})


def correct(world, person):
    visit = {"participant": person, "visit": "zzbaseline", "outcome": CONTROL}
    world.data_manager.patch("visits", body=visit)


def _general():
    world = train(World("simulated-general"))
    model = freeze(world)
    report_results(second_cohort(world), "Main", world.lab)
    world.statistician.post("plan", world.round, body={"frozen": model["hash"], **AIMS})
    world.lock()


def _msa():
    world = World("simulated-msa").enrol().open_round().randomize().run_labs()
    calls = Result.objects.filter(aliquot__round=world.round, aliquot__lab__name="Main")
    call = calls.filter(positive=True, analyte__startswith="D")[0]
    body = {"analyte": call.analyte, "status": "negative", "reason": "Simulated stutter"}
    world.lab.post("settle-call", call.aliquot_id, body=body)
    drain()
    world.plan().lock().unblind()
    withdraw(world, "zzP002")
    amend(world, withdraw_codes=[world.tubes()[0][0]])
    drain()


def _small(world):
    world.coordinator.patch("study", body={"smallest_wave_group": 2, "name": world.name})
    return world.enrol(2, 2).open_round().randomize().deliver()


def build():
    _general()
    _msa()
    seldi = _small(SeldiWorld("simulated-seldi"))
    seldi.points = 1200
    seldi.run_labs(xml=False, references=False)
    rated = Result.objects.filter(aliquot__round=seldi.round)[0]
    seldi.lab.post("rate-spectrum", rated.aliquot_id, body={"degraded": False})
    drain()
    gcms = _small(GcmsWorld("simulated-gcms")).run_labs(scans=280, background_ions=1)
    qpcr = _small(QpcrWorld("simulated-qpcr", size=8)).run_labs()
    assert StoredTrace.objects.count() == 8
    for world in (seldi, gcms, qpcr):
        world.lock()
        correct(world, "zzP001")
        amend(world)
