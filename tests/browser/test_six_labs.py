"""A six-lab design on 8-spot chips, from a simulated bank to each lab's receipt.

The design is that of *Analytical Validation of Serum Proteomic Profiling for Diagnosis of Prostate
Cancer: Sources of Sample Bias*. With MSA as the assay, a code is two tubes on one spot.
"""

import re
from collections import Counter, defaultdict

import pytest
from playwright.sync_api import expect

from tests.browser.steps import csv_rows

pytestmark = pytest.mark.browser

ROUND = "Six labs"
LABS = [f"Lab {letter}" for letter in "ABCDEF"]
CODES, TUBES = 84 * 3, 84 * 3 * 2
# Four cases are too old to be eligible, and controls are younger, so that matching has work to do.
CASE_AGES = [55 + n % 24 for n in range(42)] + [85] * 4
CONTROL_AGES = [45 + n % 35 for n in range(105)]
BANK = {
    f"P{n:03}": ("cancer" if n < len(CASE_AGES) else "healthy", age)
    for n, age in enumerate(CASE_AGES + CONTROL_AGES)
}
SPECIMENS = {
    f"T{n * 37 % 211:03}{kind[0].upper()}": (person, kind)
    for n, person in enumerate(BANK)
    for kind in ("blood", "urine")
}


def owner(tube):
    return SPECIMENS[tube["barcode"]][0]


def set_up_the_study(coordinator):
    coordinator.found_study("Simulated six-lab study").click("Set-up")
    coordinator.import_rows("Sites", ["name", "target"], [["North", 80], ["South", 80]])
    coordinator.import_rows("Labs", ["name"], [[lab] for lab in LABS])
    groups = [["cancer", "case"], ["healthy", "control"]]
    coordinator.import_rows("Outcome groups", ["name", "kind"], groups)
    coordinator.click("Cohorts", "Add cohort").fill({"Name": "Bank"})
    coordinator.click("Save", "Assays", "Add assay")
    coordinator.fill({"Name": "MSA", "Kind": "msa"}).click("Save")


def import_the_bank(coordinator):
    people = [
        [person, ("North", "South")[n % 2], age, f"2025-{n % 12 + 1:02}-15"]
        for n, (person, (_, age)) in enumerate(BANK.items())
    ]
    coordinator.import_rows("Participants", ["participant", "site", "age", "enrolled_on"], people)
    visits = [[person, "baseline", outcome] for person, (outcome, _) in BANK.items()]
    coordinator.import_rows("Visits", ["participant", "visit", "outcome"], visits)
    # The planted flaw: every case's specimens were thawed twice, and no control's.
    specimens = [
        [person, "baseline", barcode, kind, 2, 2 * (BANK[person][0] == "cancer")]
        for barcode, (person, kind) in SPECIMENS.items()
    ]
    columns = ["participant", "visit", "barcode", "type", "volume_ml", "freeze_thaws"]
    coordinator.import_rows("Specimens", columns, specimens)


def select_the_set(coordinator):
    coordinator.click("Selections", "Select cases and controls")
    coordinator.fill({"Name": "Matched", "Specimen type": "urine"})
    coordinator.fill({"Eligible only if": "age<=80", "Match controls on": "age by 5"})
    coordinator.click("Preview the selection").sees("The set has 42 cases and 42 controls")
    coordinator.click("Save the selection")
    warning = coordinator.main.locator(".alert-warning")
    expect(warning).to_contain_text(re.compile("freeze-thaw", re.IGNORECASE))
    expect(warning).not_to_contain_text(re.compile(r"\b(age|site)\b", re.IGNORECASE))

    selected = csv_rows(coordinator.click("Who was selected").download("CSV"))
    people = {row["participant"] for row in selected}
    bands = Counter((BANK[person][0], BANK[person][1] // 5) for person in people)
    wanted = Counter(age // 5 for age in CASE_AGES if age <= 80)
    assert bands == {(o, band): n for o in ("cancer", "healthy") for band, n in wanted.items()}
    return people


def randomize(coordinator):
    coordinator.click("Overview", "Open a round").fill({"Name": ROUND})
    coordinator.click("Open the round", "Randomize")
    coordinator.fill({"A batch is one": "8-spot chip", "Replicates at each lab": 3})
    coordinator.fill({"Only this selection": "Matched", "Age": True, "Volume a tube (mL)": 0.05})
    coordinator.click("Preview the wave").sees("would take 84 visits", "0.9")
    coordinator.sees(*(f"{lab} gets {CODES} codes in 36 batches" for lab in LABS))
    coordinator.click("Randomize").sees("Wave 1 is randomized")
    coordinator.click("Design check").sees("Freeze-thaw")


def check_the_design(sheet, selected):
    assert len(sheet) == TUBES * len(LABS)
    for lab in LABS:
        spots, chips_of = defaultdict(list), defaultdict(set)
        for tube in (tube for tube in sheet if tube["lab"] == lab):
            spots[tube["batch"], tube["place"]].append(tube)
            chips_of[owner(tube)].add(tube["batch"])
        chips = defaultdict(Counter)
        for (chip, _), (one, other) in spots.items():
            assert (owner(one), one["label"][:-2]) == (owner(other), other["label"][:-2])
            chips[chip][BANK[owner(one)][0]] += 1
        mixes = Counter((chip["cancer"], chip["healthy"]) for chip in chips.values())
        assert mixes == {(3, 4): 18, (4, 3): 18}
        assert {person: len(own) for person, own in chips_of.items()} == dict.fromkeys(selected, 3)


def print_labels(repository):
    """The labels on the first lab's sheets."""
    repository.click("Tubes", "Print labels")
    with repository.page.expect_navigation():
        repository.main.get_by_role("combobox", name="Lab").select_option(LABS[0])
    repository.click("Show").sees(f"Labels 1 to {TUBES} of {TUBES}")
    expect(repository.page.locator(".tube-label svg")).to_have_count(TUBES)
    return repository.page.locator(".tube-label b").all_inner_texts()


def aliquot(repository, tubes):
    repository.click("Overview", "Record aliquoting", "Check").sees(f"records {tubes:,} tubes")
    repository.click("Record as aliquoted").sees(f"Recorded {tubes:,} tubes as aliquoted")


def ship(repository, lab, tubes):
    repository.click("Ship").fill({"Lab": lab}).click("Check")
    repository.click("Record as shipped").sees(f"to {lab} holds {tubes} tubes")


def read_the_manifest(lab, planned):
    """Its labels in run order, once they agree with the repository's sheet."""
    content = lab.click("Overview", ROUND, "Manifest").download("CSV")
    # Whole cells, since half of a code may look like a participant's ID.
    assert not {*re.split(r"[,\s]", content.decode())} & {*BANK, *SPECIMENS, "cancer", "North"}
    manifest = csv_rows(content)
    here, there = ({t["label"]: (t["batch"], t["place"]) for t in x} for x in (manifest, planned))
    assert here == there
    return [tube["label"] for tube in manifest]


def check_the_maps(lab, planned):
    """Opens one chip's map, and fetches the other 35 that the list links to."""
    links = lab.click("Batches").main.get_by_role("link", name="Map and sample list")
    addresses = links.evaluate_all("links => links.map(link => link.href)")
    assert len(addresses) == 36
    maps = defaultdict(lambda: dict.fromkeys("ABCDEFGH", "Reference"))
    for tube in planned:
        maps[int(tube["batch"])][tube["place"]] = tube["label"][:-2]
    assert dict(lab.click(links.first).table()[1:]) == maps[1]
    download = lab.main.get_by_role("link", name="Map (CSV)").evaluate("link => link.href")
    for chip, address in enumerate(addresses, 1):
        content = lab.page.request.get(download.replace(addresses[0], address)).body()
        spots = {row["Spot"]: row["Holds"] for row in csv_rows(content)}
        assert spots == maps[chip]
        assert list(spots.values()).count("Reference") == 1


def receive_by_scanning(lab, labels, stranger):
    lab.click("Overview", "Record receipt")
    for label in [*labels[:3], stranger, labels[0]]:
        lab.page.keyboard.type(f"{label}\n")
    lab.sees(f"3 of {TUBES} here", f"Not in this shipment: {stranger}", "was already ticked")
    lab.click("Save").sees(f"Recorded 3 tubes. Still to record: {TUBES - 3}")
    lab.click("Record what arrived", "All the rest arrived well").sees(f"Recorded {TUBES - 3}")


def receive_by_ticking(lab, sound, missing, thawed):
    lab.click("Overview", "Record receipt").fill({sound: True})
    lab.fill({f"State of {missing}": "missing", f"State of {thawed}": "thawed"})
    lab.sees(f"2 of {TUBES} here").click("All the rest arrived well").sees(f"Recorded {TUBES}")
    unsound = {row[1]: row[5] for row in lab.table()[1:] if row[5] != "Received"}
    assert unsound == {missing: "Missing", thawed: "Received thawed"}


def receive_at_once(lab, tubes):
    lab.click("Overview", "Record receipt", "All the rest arrived well")
    lab.sees(f"Recorded {tubes} tubes.")


def replace(repository, sheet, lab, missing, thawed):
    lost = missing[:-2], thawed[:-2]
    repository.click("Overview").sees("Aliquots to replace: 2").click("See them")
    assert {tuple(row[:2]) for row in repository.table()[1:]} == {(code, lab) for code in lost}
    repository.click(lost[0]).sees("Aliquoted", "Shipped", "Missing")
    repository.click("Replacements", "Replace", "Replace under new codes").sees("2 new codes")
    aliquot(repository, 4)
    ship(repository, lab, 4)

    old = {tube["label"]: tube["barcode"] for tube in sheet}
    now = csv_rows(repository.click("Labelling sheet").download("CSV"))
    new = {tube["label"]: tube["barcode"] for tube in now}
    retired = old.keys() - new.keys()
    assert retired == {f"{code}-{tube}" for code in lost for tube in "BU"}
    assert sorted(map(new.get, new.keys() - old.keys())) == sorted(map(old.get, retired))


def funnels(coordinator):
    """Each lab's codes, shipped, received and assayed."""
    rows = coordinator.click("Overview").table(ROUND)[1:]
    return {lab: list(map(int, counts[:4])) for lab, *counts in rows}


def test_a_bank_goes_to_six_labs_on_balanced_chips(administrator):
    coordinator = administrator
    set_up_the_study(coordinator)
    import_the_bank(coordinator)
    selected = select_the_set(coordinator)
    randomize(coordinator)

    repository = coordinator.invite("Repository", "Repository")
    sheet = csv_rows(repository.click("Labelling sheet").download("CSV"))
    check_the_design(sheet, selected)
    printed = print_labels(repository)
    aliquot(repository, TUBES * len(LABS))
    repository.click("What is left")
    assert {row[3] for row in repository.table()[1:]} == {"1.1"}  # 2 mL less 18 x 0.05
    repository.click("Shipments")
    for name in LABS:
        ship(repository, name, TUBES)

    labs, labels = [], []
    for name in LABS:
        labs.append(coordinator.invite(f"{name} technician", "Lab", **{"Which lab": name}))
        planned = [tube for tube in sheet if tube["lab"] == name]
        labels.append(read_the_manifest(labs[-1], planned))
        check_the_maps(labs[-1], planned)
    assert printed == labels[0]

    sound, missing, thawed = labels[1][0], labels[1][3], labels[1][20]
    receive_by_scanning(labs[0], labels[0], stranger=sound)
    receive_by_ticking(labs[1], sound, missing, thawed)
    for lab in labs[2:]:
        receive_at_once(lab, TUBES)
    all_there = {name: [CODES, CODES, CODES, 0] for name in LABS}
    assert funnels(coordinator) == all_there | {LABS[1]: [CODES, CODES, CODES - 1, 0]}

    replace(repository, sheet, LABS[1], missing, thawed)
    receive_at_once(labs[1], 4)
    assert funnels(coordinator) == all_there
    coordinator.click("By batch").sees("Lab B, by batch (2 replaced codes left out)")
    assert not re.search(r"\w{4}-\w{4}", coordinator.click("Shipments").main.inner_text())
