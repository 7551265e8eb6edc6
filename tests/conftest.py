import gc
import os

# Tests run side by side, so each keeps to one thread. NumPy reads this when it is imported.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
# Hundreds of jobs import skewcast, and each would otherwise compile it anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402
from support.configs import configured, design_of  # noqa: E402

from skewcast.data.datasets.preparation import prepare_file  # noqa: E402
from skewcast.studies.imbalance.mutation.source import build_source  # noqa: E402

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_itemcollected(item):
    if item.path.parent.name == "workflow":
        item.add_marker("workflow")


@pytest.fixture(scope="session")
def credit():
    return prepare_file(configured().datasets["credit"])[0]


@pytest.fixture(scope="session")
def credit_source(credit):
    return build_source(credit, design_of(), seed=0)


@pytest.fixture(scope="session", autouse=True)
def _skip_the_libraries_in_garbage_collection():
    gc.freeze()


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
