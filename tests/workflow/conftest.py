import fcntl

import pytest
from support.runs import configure, run

from skewcast._utils.bundled import bundled_config
from skewcast.cli import main
from skewcast.pipeline.registry import STUDIES


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """Every study at a small size, with its archive. Workers share it: change only a copy."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    folder = shared / "finished"
    with (shared / "finished.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "study.zip").exists():
            run(
                configure(folder, studies=[key for key in bundled_config() if key in STUDIES]),
                "all",
                *STUDIES,
            )
            assert main(["pack", str(folder / "study.zip"), str(folder)]) == 0
    return folder
