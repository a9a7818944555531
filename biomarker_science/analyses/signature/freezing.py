"""A signature for good: the printed formula, on its own features alone."""

from dataclasses import replace

import numpy as np

from biomarker_science.analyses.classifier import gather
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen import card, scoring
from biomarker_science.analyses.frozen.freezing import as_analysed, assembled
from biomarker_science.analyses.frozen.kinds import Order, ranked
from biomarker_science.analyses.settings import SignatureSettings
from biomarker_science.analyses.signature import tables, words
from biomarker_science.analyses.signature.findings import find
from biomarker_science.executor import Executor
from biomarker_science.learning import frozen, preparing
from biomarker_science.learning.frozen import Frozen
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report


def freeze(
    data: Dataset, settings: SignatureSettings, report: Report, order: Order, executor: Executor
) -> tuple[Frozen, list[str]]:
    gathered, row = gather(data, settings), order.row or 1
    scoring.require_ids(data, settings.participant)
    found = find(
        gathered, settings.model_copy(update={"permutations": 0, "bootstrap": 0}), executor
    )
    found, p = replace(found, settings=settings), as_analysed(found, report)
    signature = found.search.ranked[row - 1]
    if signature.columns != ranked(report.artifacts)[row - 1]["columns"]:
        raise Refusal("The search now ranks its subsets otherwise. Run the analysis again first.")

    x = gathered.people.x[:, signature.columns]
    own = gathered.features.only(np.isin(range(gathered.people.x.shape[1]), signature.columns))
    preparation = preparing.fit(x, scale=False)
    state = {
        "columns": np.arange(x.shape[1]),
        "coefficients": np.array(signature.coefficients),
        "intercept": signature.intercept,
    }
    rows = frozen.made_up_rows(preparation, x, np.random.default_rng(settings.seed))
    model = assembled(found, own, {"preparation": preparation, "state": state, "rows": rows}, order)
    facts = card.Facts(
        found=found,
        features=own,
        source=order.source,
        p=p,
        chosen={} if signature.penalty is None else {"Penalty": signature.penalty},
        bias=found.audit(executor).note,
        settled={"permutations": report.summary["permutations"]},
        method=words.procedure(found),
        notes=[*words.on_calibration(found), *words.on_choice(found, row), words.on_risk(found)],
        shown=[tables.formula(found, signature), tables.performance(found, row)],
    )
    written = card.write(model, facts)
    summary = written.summary | {"auc_apparent": signature.auc, "row": row}
    if row > 1:  # Lists of models show `auc` as the model's own.
        summary = {name: summary[name] for name in ("auc_apparent", "row", "cases", "controls")}
        summary |= {"auc": None, "auc_of_search": written.summary["auc"]}
    written = written.model_copy(
        update={"answer": words.of_card(found, row, p), "summary": summary}
    )
    return model.model_copy(update={"card": written}), gathered.ids
