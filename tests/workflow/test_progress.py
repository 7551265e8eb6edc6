import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from support.runs import SKEWCAST, configure

pytestmark = pytest.mark.slow


def in_a_terminal(folder, *arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "400"}
    environment |= {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(folder),
        "PIP_CONFIG_FILE": os.devnull,
    }
    command = [*SKEWCAST, "run", "--cores", "2", *arguments]
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # Linux ends a closed terminal with an error.
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    return process.wait(), re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())


def test_without_a_network_a_terminal_gets_a_bar_the_failure_and_the_other_studys_findings(
    tmp_path,
):
    adversarial = {"dataset": "compas", "optimize": [["race"]], "measure": [["race"]]}
    configure(tmp_path, studies=["imbalance", "adversarial"], adversarial=adversarial)
    code, shown = in_a_terminal(tmp_path)
    assert code == 1
    done, total = map(int, re.findall(r"Jobs \D*(\d+)/(\d+) ", shown)[-1])
    assert 10 < done < total
    assert shown.count("fetch failed") == shown.count("datasets.compas.file") == 1
    assert "save it as results/cache/downloads/38cd0f88de72" in shown
    assert "Traceback" not in shown
    assert (tmp_path / "results/imbalance/report.html").exists()
    assert "24 datasets were made from loans.csv" in shown
    assert "Open results/imbalance/report.html" in shown
    assert "Select jobs" not in shown
    (log,) = tmp_path.glob(".snakemake/log/*.log")
    assert "Select jobs" in log.read_text()
    assert "Select jobs" in in_a_terminal(tmp_path, "--full-log")[1]
