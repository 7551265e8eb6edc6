import os
import pty
import re
import subprocess
from contextlib import suppress

from support.runs import SKEWCAST, configure


def in_a_terminal(folder, *arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    command = [*SKEWCAST, "run", "--cores", "2", *arguments]
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # Linux ends a closed terminal with an error.
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    return process.wait(), re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())


def test_a_terminal_gets_bars_notes_failures_and_findings_and_a_file_the_full_log(tmp_path):
    broken = {
        "file": "loans.csv",
        "target": "none",
        "positive": 1,
        "protected": ["gender", "region"],
    }
    studies = ["imbalance", "adversarial"]
    configure(tmp_path, studies=studies, datasets={"b": broken}, adversarial={"dataset": "b"})
    code, shown = in_a_terminal(tmp_path)
    assert code == 1
    assert re.search(r"Imbalance .* (\d+)/\1 ", shown)
    assert re.search(r"Ethical adversaries .* 1/\d+ ", shown)
    assert shown.count("prepare failed") == shown.count("There is no column 'none'") == 1
    assert "24 datasets were made from loans.csv" in shown
    assert "Open results/imbalance/report.html" in shown
    assert "Select jobs" not in shown
    (log,) = tmp_path.glob(".snakemake/log/*.log")
    assert "Select jobs" in log.read_text()
    assert "Select jobs" in in_a_terminal(tmp_path, "--full-log")[1]
