import json

import pandas as pd
import pytest

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.report import Report


@pytest.fixture
def analyse():
    """Run an analysis, and pass its report through strict JSON as the portal does."""

    def run(name, data, **values):
        data = data if isinstance(data, Dataset) else Dataset(pd.DataFrame(data))
        settings = ANALYSES[name].settings(**values)
        report = ANALYSES[name].run(data, settings, LocalExecutor(settings.seed))
        return Report.model_validate_json(
            json.dumps(report.model_dump(mode="json"), allow_nan=False)
        )

    return run


@pytest.fixture
def table_of():
    return lambda report, title: next(t for t in report.tables if t.title.startswith(title))


@pytest.fixture
def reference(public_data):
    return json.loads((public_data / "reference/values.json").read_text())
