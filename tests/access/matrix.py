"""Reads matrices/*.txt. Nothing here comes from the product's own table of permissions."""

from pathlib import Path

STATES = ["blinded", "locked", "unblinded", "open"]
WHEN = {"": STATES, "revealed": ["unblinded", "open"], "open": ["open"]}

STAFF = {"coordinator", "data_manager", "statistician"}
CENTER = STAFF | {"monitor"}
CLINIC = CENTER | {"site"}
BENCH = {"lab", "qc_reviewer"}
ROLES = CLINIC | BENCH | {"repository"}
# Their role is the same, but the objects asked for are the first site's and the first lab's.
PEERS = {"other_site": "site", "other_lab": "lab"}
MEMBERS = sorted([*ROLES, *PEERS])
OUTSIDERS = {"stranger", "administrator", "removed"}
EVERYONE = [*MEMBERS, *sorted(OUTSIDERS), "nobody"]

# Only the center's rights turn on a round's state, and it is asked for every route in all four.
# Beyond that, one sealed and one revealed round stand for the other two, which a colleague enters.
ENTERS = {
    "coordinator": ["locked", "open"],
    "data_manager": ["blinded", "open"],
    "statistician": ["locked", "unblinded"],
    "monitor": ["blinded", "unblinded"],
    "lab": ["blinded", "unblinded"],
    "other_lab": ["locked", "open"],
    "qc_reviewer": ["blinded", "open"],
    "repository": STATES,
    "site": ["unblinded"],
    "other_site": ["blinded"],
}

GROUPS = {
    **{name: {name} for name in [*ROLES, "administrator"]},
    "staff": STAFF,
    "center": CENTER,
    "clinic": CLINIC,
    "bench": BENCH,
    "members": ROLES,
    "founders": {"coordinator", "stranger"},
    "signed_in": ROLES | OUTSIDERS,
    "anyone": ROLES | OUTSIDERS | {"nobody"},
    "no_one": set(),
}


def _entries():
    files = sorted(Path(__file__).with_name("matrices").glob("*.txt"))
    for line in "\n".join(file.read_text() for file in files).splitlines():
        if line and not line.startswith("#"):
            name, page, api, *who = line.split()
            for route, methods in [(name, page), (f"api:{name}", api)]:
                for method in methods.split(",") if methods != "-" else ():
                    yield (route, method), who[0 if method == "get" else -1]


ENTRIES = list(_entries())
MATRIX = dict(ENTRIES)


def states_for(who):
    """Those with no part in the study are asked where there is most to see."""
    return STATES if who in CENTER else ENTERS.get(who, ["unblinded"])


def admitted(route, method, state):
    """Who is let in, when the route is about a round in this state."""
    terms = (term.partition("@") for term in MATRIX[route, method].split("+"))
    return {
        who for group, _, when in terms if not when or state in WHEN[when] for who in GROUPS[group]
    }
