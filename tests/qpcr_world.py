"""A small simulated qPCR study, for tests of the portal.

    world = QpcrWorld().enrol().open_round().randomize().deliver().run_labs().lock().unblind()

Cases differ from controls at the simulator's MARKERS. A second round is made as in trace_world.
"""

from dataclasses import replace

import numpy as np

from biomarker_science.simulate import qpcr
from tests.trace_world import TraceWorld


class QpcrWorld(TraceWorld):
    kind, specimen = "qpcr", "plasma"

    def __init__(self, name="one", size=16, **settings):
        self.panel = qpcr.panel(size)
        super().__init__(name, **qpcr.settings(self.panel) | settings)

    def draw(self, rng, effect):
        """`effect` is about the cases' shift at a marker, in SDs between people."""
        return qpcr.plasma(self.panel, rng, disease=effect)

    def spoil(self, barcode, **how):
        """Give a specimen `red_cells` (percent) or a poor extraction (`lost` cycles)."""
        self.truth[barcode] = replace(self.truth[barcode], **how)
        return self

    def files(self, lab="Main", seed=0, only=slice(None), **options):
        """`options` are those of the simulator's `exports`."""
        samples = [(tube["code"], self.truth[tube["barcode"]]) for tube in self.sheet(lab)[only]]
        rng = np.random.default_rng([seed, len(self.truth)])
        return qpcr.exports(samples, self.panel, rng, **{"name": f"zz{lab}", **options})
