from tests.core.drain import drain


def test_an_exploration_takes_every_labs_calls_unless_told_otherwise(world):
    world.enrol(cases=8, controls=6).open_round().randomize().run_labs().lock().unblind()
    by = world.statistician
    assert b"Colour by" in by.page("new-explore", world.round).content
    usual = by.post("new-explore", world.round, body={})
    page = by.submit("new-explore", world.round, lab="Main", colour=["batch"])
    drain()

    assert usual["lab"] is None
    assert all(name.endswith("_call") for name in usual["settings"]["features"])
    every, one = (
        by.get("analysis", pk)["analysis"]["report"]
        for pk in (usual["id"], page.url.split("/")[-2])
    )
    assert "Principal components, by Lab" in [figure["title"] for figure in every["figures"]]
    assert one["figures"][0]["title"] == "Principal components, by Batch"
    assert one["summary"]["samples"] + one["summary"]["left_out"] == 14
    assert every["summary"]["samples"] > one["summary"]["samples"]
    assert b"Heat map" in world.monitor.page("analysis", usual["id"]).content
