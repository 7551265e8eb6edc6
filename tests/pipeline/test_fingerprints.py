import re

import pytest
from support.configs import ROOT

from skewcast.pipeline.fingerprints import imported_names, sources, without_prose
from skewcast.pipeline.registry import STUDIES


@pytest.mark.parametrize("script", ["prepare", "neighbors", "grid", "mutate", "fit", "run_repeat"])
def test_no_costly_job_depends_on_code_that_only_presents(script):
    experiments = [f"{study.package}.experiment" for study in STUDIES.values()]
    found = sources(script, experiments if script == "run_repeat" else [])
    files = [str(file.relative_to(ROOT)) for file in found]
    assert len(files) > 3
    assert not [file for file in files if re.search("report|describe|figures|analysis", file)]


def test_only_the_jobs_that_draw_import_seaborn():
    for script in ROOT.glob("scripts/*.py"):
        code = [file.read_bytes() for file in sources(script.stem) if file.suffix == ".py"]
        names = [name for source in code for name in imported_names(source, "skewcast")]
        assert ("seaborn" in names) == ("drawing(" in script.read_text()), script


def test_fingerprints_ignore_prose_and_layout_but_not_code():
    plain = "def f(x):\n    return x + 1\n"
    wordy = '"""Module."""\ndef f( x ):\n    """Doc."""\n    # Why.\n    return (x + 1)\n'
    assert without_prose(wordy) == without_prose(plain) != without_prose(plain.replace("1", "2"))


def test_fingerprints_follow_relative_imports():
    source = "from . import a\ndef f():\n    from ..b import c\n"
    names = imported_names(source, "skewcast.imbalance")
    assert {"skewcast.imbalance.a", "skewcast.b", "skewcast.b.c"} <= set(names)
