"""A blinded MSA study from an empty portal to its report, each role in a browser of its own."""

import io
import re
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from biomarker_science.formats.export import write_xlsx
from biomarker_science.simulate.msa import genemapper_export, simulate_pairs
from tests.browser.accessibility import barriers, tab_to
from tests.browser.steps import PASSWORD, as_csv, csv_rows
from tests.portal import ONE_OF_EACH, running_portal

pytestmark = pytest.mark.browser

ROUND = "Baseline"
OUTCOMES = {f"P{n:02}": "cancer" if n <= 13 else "healthy" for n in range(1, 25)}
# So that the 2x2 has wrong and indeterminate results too.
MISSED, FALSE_ALARMS, WEAK = {"P02", "P03", "P04"}, {"P20", "P21"}, {"P05"}
POSTS = {
    "site": ("North nurse", "Site", {"Which site": "North"}),
    "data_manager": ("Data manager", "Data manager", {}),
    "statistician": ("Statistician", "Statistician", {}),
    "monitor": ("Monitor", "Monitor", {}),
    "repository": ("Repository", "Repository", {}),
    "lab": ("Main technician", "Lab", {"Which lab": "Main"}),
    "qc_lab": ("Check technician", "Lab", {"Which lab": "Check"}),
    "qc_reviewer": ("QC reviewer", "QC reviewer", {}),
}


def barcode(person, kind):
    return f"T{int(person[1:]) * 37 % 101:03}{kind[0].upper()}"


def planted_pairs():
    altered = [
        (outcome == "cancer") != (person in MISSED | FALSE_ALARMS)
        for person, outcome in OUTCOMES.items()
    ]
    certain = {"altered_cases": 1, "altered_controls": 0, "weak": 0}
    pairs = simulate_pairs(altered, np.random.default_rng(1), **certain)
    return {
        person: replace(pair, urine_yield=0.01 if person in WEAK else 1)
        for person, pair in zip(OUTCOMES, pairs, strict=True)
    }


def set_up_the_study(coordinator):
    coordinator.become_administrator().found_study("Simulated bladder study").click("Add site")
    coordinator.fill({"Name": "North"}).click("Save and add another")
    coordinator.fill({"Name": "South"}).click("Save", "Labs", "Add lab")
    coordinator.fill({"Name": "Main"}).click("Save and add another")
    coordinator.fill({"Name": "Check", "Kind": "QC"}).click("Save", "Outcome groups", "Add group")
    coordinator.fill({"Name": "cancer", "Counts as": "case"}).click("Save and add another")
    coordinator.fill({"Name": "healthy", "Counts as": "control"})
    coordinator.click("Save", "Cohorts", "Add cohort").fill({"Name": "Validation"})
    coordinator.click("Save", "Assays", "Add assay")
    coordinator.fill({"Name": "MSA", "Kind": "msa"}).click("Save")


def edit_the_assay(coordinator):
    coordinator.click("Change panel or rules").fill({"Floor (RFU)": 150, "Lower limit, row 2": 1.5})
    coordinator.click("Save").sees("Nothing was saved", "Lower limit, row 2")
    assert not barriers(coordinator.page)
    coordinator.fill({"Lower limit, row 2": 0.55}).click("Save").sees("version 2")
    assert coordinator.table("Panel")[2][:3] == ["FGA", "0.55", "1.43"]
    assert ["Floor (RFU)", "150"] in [row[:2] for row in coordinator.table("Rules")]


def enrol_by_form(site):
    site.click("Participants", "Add participant").fill({"Participant ID": "P01", "Age": 200})
    site.click("Save").sees("125").fill({"Age": 67}).click("Save and add a visit")
    site.fill({"Visit": "baseline", "Outcome": "cancer"}).click("Save and add a specimen")
    for kind, button in [("blood", "Save and add another"), ("urine", "Save")]:
        site.fill({"Barcode": barcode("P01", kind), "Type": kind}).click(button)
    site.sees("2 rows")


def import_the_rest(manager, site):
    people = list(OUTCOMES)[1:]
    template = manager.click("Participants", "Import a file").download("Download the template")
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(template))
    [header] = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert header == ["participant", "site", "cohort", "sex", "age", "enrolled_on"]
    tab_to(manager.main.get_by_label("CSV or Excel file"))
    rows = [
        [person, ("South", "North")[n % 2], "Validation", "f", 50 + n, "2025-03-01"]
        for n, person in enumerate(people)
    ]
    bad = [[row[0], "Nord", *row[2:]] for row in rows[:3]] + [[*rows[3][:4], "old", ""], *rows[4:]]
    manager.check_file("people.csv", as_csv([header, *bad]))
    problems = manager.main.get_by_role("alert").get_by_role("listitem")
    expect(problems).to_have_count(2)
    expect(problems.filter(has_text="no such site")).to_contain_text(re.compile("site.*2.*4"))
    expect(problems.filter(has_text="old")).to_contain_text(re.compile("age.*5"))
    manager.check_file("people.xlsx", write_xlsx({"People": (header, rows)})).sees("23 to add")
    manager.click("Import").sees("23 added", "24 rows")

    visits = [[person, "baseline", OUTCOMES[person]] for person in people]
    tubes = [[p, "baseline", barcode(p, k), k] for p in people for k in ("blood", "urine")]
    manager.import_rows("Visits", ["participant", "visit", "outcome"], visits)
    manager.import_rows("Specimens", ["participant", "visit", "barcode", "type"], tubes)
    assert {row[1] for row in site.click("Participants").table()[1:]} == {"North"}


def randomize(coordinator):
    coordinator.click("Overview", "Open a round").fill({"Name": ROUND})
    coordinator.click("Open the round", "Randomize").fill({"Share for the QC lab (%)": 50})
    coordinator.click("Preview the wave").sees("would take 24 visits").click("Randomize")
    coordinator.sees("Wave 1 is randomized")


def label_the_tubes(repository):
    """Whose tube each code stands for, which only the test and no one person knows."""
    sheet = csv_rows(repository.click("Overview", "Labelling sheet").download("CSV"))
    owners = {barcode(p, kind): p for p in OUTCOMES for kind in ("blood", "urine")}
    assert {row["barcode"] for row in sheet} == owners.keys()
    return {row["label"][:-2]: owners[row["barcode"]] for row in sheet}


def read_the_manifest(lab, owner_of):
    manifest = lab.click("Overview").open_round(ROUND).click("Manifest").download("CSV")
    assert not re.search(rb"\b(P\d\d|T\d{3}[BU]|cancer|healthy|North)\b", manifest)
    codes, pairs = dict.fromkeys(row["code"] for row in csv_rows(manifest)), planted_pairs()
    return [(code, pairs[owner_of[code]]) for code in codes]


def export(samples, name):
    return genemapper_export(samples, np.random.default_rng(list(name.encode())), run_name=name)


def upload_with_a_typing_slip(lab, samples):
    code = samples[0][0]
    slip = code[:-1] + ("X" if code[-1] != "X" else "Y")
    plate = export(samples, "plate 1").replace(f"{code}-U".encode(), f"{slip}-U".encode())
    lab.upload("notes.txt", b"Plate 1 went well.").sees("notes.txt: This is not a table of peaks")
    lab.upload("plate1.txt", plate).sees("3 samples have no match", f"Did you mean {code}")
    assert not barriers(lab.page)
    for box in lab.main.get_by_label("Tube label of").all():
        box.fill(f"{code}-U")
    lab.click("Match these").sees("144 readings match 24 of your codes")
    lab.click("Confirm and make the calls").sees("Confirmed: 144 readings for 24 codes")
    lab.upload("plate1 copy.txt", plate).sees("Already uploaded")
    assert [row[0] for row in lab.click("Uploads").table()[1:]] == ["plate1.txt", "notes.txt"]


def rerun(lab, sample):
    lab.upload("plate2.txt", export([sample], "plate 2")).sees("6 reruns need your choice")
    lab.click("Confirm and make the calls").sees(f"{sample[0]}-U: This tube was run more than once")
    for choice in lab.main.get_by_role("radio", name="plate2.txt").all():
        choice.check()
    lab.click("Confirm and make the calls", "See the calls", sample[0])
    used = [place for *_, place, use in lab.table("Readings")[1:] if not use.startswith("Nothing")]
    assert [place.partition(",")[0] for place in used] == ["plate2.txt"] * 6


def look_at_a_loss(lab):
    lab.click("Calls", "LOH")
    figure = lab.main.locator("[data-figure]")
    for words in (": LOH", "Blood (RFU)", "Urine (RFU)", "Ratio"):
        expect(figure).to_contain_text(words)


def read_the_grid(lab, owner_of):
    """Each participant's result, as the lab sees it."""
    header, *rows = lab.click("Calls").table()
    assert len(header) == 2 + 15
    words = {"LOH": "Positive", "Negative": "Negative"}
    return {
        owner_of[code]: words.get(call.partition("-")[0], "Indeterminate")
        for code, call, *_ in rows
    }


def settle_a_call(lab):
    waiting = lab.click("Overview", "Review queue").table()[1:]
    code, *_ = next((row for row in waiting if row[-1].lower() == "yes"), waiting[0])
    lab.click("Start reviewing").sees(code)
    lab.click(lab.main.get_by_role("button", name="Keep")).sees("kept as")
    [decision] = lab.click("Review", "Decisions so far").table()[1:]
    assert {code, "Main technician"} <= set(decision)


def ask_about_a_run(reviewer, lab):
    reviewer.click("Uploads", "plate2.txt", "Ask the lab").fill({"Question": "Why the rerun?"})
    reviewer.click("Send")
    lab.click("Overview", "Read it").sees("Why the rerun?")
    lab.fill({"Your answer": "A bubble in the capillary."}).click("Send")
    reviewer.click("Overview", "Read it").sees("A bubble").click("Close the query")
    assert "Closed" in lab.click("Queries").table()[1]


def check_the_agreement(team, calls, checks):
    reviewer = team.qc_reviewer
    assert len(reviewer.click("Calls").table()[1:]) == len(calls) + len(checks) == 24 + 12
    pairs = [{calls[person], check} for person, check in checks.items()]
    agreed = [len(pair) == 1 for pair in pairs if "Indeterminate" not in pair]
    totals = f"agreed on {sum(agreed)} of the {len(agreed)} samples"
    reviewer.click("Agreement").sees(totals)
    team.coordinator.click("Overview").sees(totals).click("Agreement so far").sees(totals)
    expect(team.coordinator.main.locator("table")).to_have_count(1)
    header, _ = team.coordinator.table()
    assert not re.search("positive|negative|kappa", " ".join(header), re.IGNORECASE)


def register_the_plan(statistician):
    statistician.click("Overview", "Register")
    targets = {"Least acceptable sensitivity": 0.3, "Least acceptable specificity": 0.3}
    statistician.fill(targets).click("Register the plan").sees("Version 1, in force", "loh_count")
    statistician.click("Sample size")
    statistician.fill({"Expected sensitivity": 0.9, "Expected specificity": 0.9})
    statistician.click("Work it out").sees("Enrol", "gives a power of")


def lock_and_unblind(team):
    team.coordinator.click("Overview", "Lock the round").sees("calls that nobody has reviewed")
    team.coordinator.fill({"Lock with these gaps": True}).click("Lock the round").sees("is locked")
    # The founder is a statistician too, but nobody could approve a request of theirs.
    expect(team.coordinator.main.get_by_role("link", name="Request unblinding")).to_have_count(0)
    team.lab.open_round(ROUND).click("Uploads")
    expect(team.lab.main.get_by_role("link", name="Upload files")).to_have_count(0)
    team.statistician.click("Overview", "Request unblinding")
    team.statistician.fill({"Reason": "Every sample is run", "Your password": "not mine"})
    team.statistician.click("Request unblinding")
    expect(team.statistician.main.get_by_role("alert")).to_contain_text("password")
    team.statistician.fill({"Your password": PASSWORD}).click("Request unblinding")
    team.coordinator.click("Overview", "Approve unblinding").sees("Every sample is run")
    team.coordinator.fill({"Your password": PASSWORD}).click("Unblind the round")


def check_the_report(reader, calls, outcomes):
    reader.click("Overview", "Read the report")
    expect(reader.main.locator("[data-figure]").first).to_contain_text("Sensitivity")
    assert reader.main.locator("[data-figure]").first.locator(".scatterlayer .point").count()
    counts = Counter((call, outcomes[person]) for person, call in calls.items())
    assert [row[:3] for row in reader.table("2×2 table")[1:4]] == [
        [call, str(counts[call, "cancer"]), str(counts[call, "healthy"])]
        for call in ("Positive", "Negative", "Indeterminate")
    ]


def amend_an_outcome(team):
    manager = team.data_manager.click("Visits")
    manager.click(manager.main.get_by_role("row", name="P20").get_by_role("link").first)
    manager.fill({"Outcome": "cancer"}).click("Save", "Overview", "See them")
    manager.click("Propose an amendment").fill({"Reason": "Histology was revised"})
    manager.click("Propose the amendment").sees("Waiting for a second person")
    team.coordinator.click("Overview", "See it", "Approve").fill({"Your password": PASSWORD})
    assert team.coordinator.table()[1] == ["P20", "baseline", "outcome", "healthy", "cancer"]
    team.coordinator.click("Approve the amendment").sees("Amendment that made revision 2")


def audit_trail_on(monitor, text):
    monitor.click("Audit trail").fill({"Search": text}).click("Find")
    return monitor.main.locator("tbody tr")


def test_a_study_goes_from_an_empty_portal_to_its_report(visitors):
    with running_portal("serve", **ONE_OF_EACH) as portal:
        coordinator = visitors.arrive("coordinator", portal.first_administrator_link)
        set_up_the_study(coordinator)
        edit_the_assay(coordinator)
        team = SimpleNamespace(coordinator=coordinator)
        for key, (name, role, place) in POSTS.items():
            setattr(team, key, coordinator.invite(name, role, **place))

        enrol_by_form(team.site)
        import_the_rest(team.data_manager, team.site)
        randomize(coordinator)
        owner_of = label_the_tubes(team.repository)

        samples = read_the_manifest(team.lab, owner_of)
        team.lab.click("Calls").sees("No calls yet")
        upload_with_a_typing_slip(team.lab, samples)
        rerun(team.lab, next(s for s in samples if owner_of[s[0]] not in WEAK))
        look_at_a_loss(team.lab)
        calls = read_the_grid(team.lab, owner_of)
        assert calls["P05"] == "Indeterminate"
        assert calls["P20"] == "Positive"
        settle_a_call(team.lab)

        team.qc_reviewer.open_round(ROUND).click("Agreement").sees("Nothing to compare yet")
        split = read_the_manifest(team.qc_lab, owner_of)
        team.qc_lab.upload("check.txt", export(split, "check")).click("Confirm and make the calls")
        check_the_agreement(team, calls, read_the_grid(team.qc_lab, owner_of))
        ask_about_a_run(team.qc_reviewer, team.lab)
        expect(audit_trail_on(team.monitor, "plate1.txt")).to_have_count(0)

        register_the_plan(team.statistician)
        lock_and_unblind(team)
        check_the_report(team.statistician, calls, OUTCOMES)
        assert not barriers(team.statistician.page)
        amend_an_outcome(team)
        check_the_report(team.statistician, calls, OUTCOMES | {"P20": "cancer"})

        expect(audit_trail_on(team.monitor, "plate1.txt").first).to_contain_text("main.technician")
        expect(audit_trail_on(team.monitor, "amendment").first).to_contain_text("coordinator@")
        team.monitor.menu("Sign out").sign_in("monitor@study.example").sees("Simulated bladder")
