from apps.core.listing import ID, Column
from apps.randomization.batches import maps, selectors
from apps.randomization.tables import lab_and_wave_options
from apps.studies.endpoints import Detail, Download, Listing
from apps.studies.roles import Permission
from biomarker_science.design.layouts import LAYOUTS

# Whoever sends, receives or reviews tubes; the selectors keep the clinic out while it is blind.
HANDLERS = Permission.VIEW_SHIPMENTS

BATCHES = Listing(
    "Batches",
    HANDLERS,
    rows=selectors.of_round,
    columns=[
        Column("number", "Batch", type="integer"),
        Column("lab", path="lab__name", filter=True),
        Column("layout", labels={name: layout.title for name, layout in LAYOUTS.items()}),
        Column("codes", type="integer"),
        Column("wave", path="wave__number", type="integer", filter=True),
        Column.button("Map and sample list", "batch"),
        ID,
    ],
    ordering=["number", "lab__name"],
    options=lab_and_wave_options,
    intro="Keep each batch together, and put every tube in the place that its map shows.",
    empty="Batches appear when the coordinator randomizes the round.",
)
BATCH = Detail(
    "A batch's places",
    HANDLERS,
    maps.read,
    maps.BatchReply,
    "randomization/batch.html",
    context=maps.grid,
)
PLATE_MAP = Download("A batch's map, as csv or xlsx", HANDLERS, maps.plate_map, ["export"])
SAMPLE_LIST = Download(
    "A batch's sample list for the instrument, as csv or xlsx",
    HANDLERS,
    maps.sample_list,
    ["export"],
)
