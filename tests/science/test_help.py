"""`--help` is quick because it loads nothing heavy."""

import subprocess
import sys

HEAVY = {
    *("celery", "django", "joblib", "netCDF4", "numba", "numpy", "pandas", "plotly"),
    *("psycopg2", "pyarrow", "rattler", "scipy", "sklearn", "statsmodels", "xgboost"),
}
EVERY_HELP = """
import sys
from biomarker_portal.cli import COMMANDS, main
for words in [[], *([name] for name in COMMANDS)]:
    assert main([*words, "--help"], standalone_mode=False) == 0
print(*sys.modules, file=sys.stderr)
"""


def test_no_help_loads_a_heavy_library():
    run = subprocess.run(
        [sys.executable, "-c", EVERY_HELP], capture_output=True, text=True, check=True
    )
    assert "Settings of classifier" in run.stdout
    assert HEAVY & set(run.stderr.split()) == set()
