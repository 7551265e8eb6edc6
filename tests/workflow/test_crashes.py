import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from support.configs import ROOT
from support.runs import MEASURES, SKEWCAST, SMALL, assert_same, configure, run

from skewcast.pipeline.launcher import only_looks
from skewcast.pipeline.locks import clear_dead_runs
from skewcast.storage.files import atomic

pytestmark = pytest.mark.slow

PAGE = "results/imbalance/report.html"
COUNTS = "results/imbalance/counts.npz"
COLLECTING = "logs/imbalance/collect_*.log"
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]


@contextmanager
def running(folder, until, launcher=(*SKEWCAST, "run")):
    """A run in a process group of its own, from the moment that a file matches `until`."""
    process = subprocess.Popen(
        [*launcher, "--cores", "1"],
        cwd=folder,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while not any(folder.glob(until)):
            assert process.poll() is None, "The run ended too soon."
            time.sleep(0.01)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_run_that_is_killed_again_and_again_keeps_its_work_and_ends_the_same(tmp_path, finished):
    stormy = configure(tmp_path)
    kept = {}
    for moment, how in (
        ("logs/prepare/*.log", signal.SIGKILL),
        ("results/cache/counts/*/seed_*.npz", signal.SIGINT),
        (COLLECTING, signal.SIGKILL),
        (MEASURES, signal.SIGKILL),
        ("results/imbalance/figures/figure_1.png", signal.SIGKILL),
    ):
        with running(stormy, moment) as process:
            os.killpg(process.pid, how)
            assert process.wait() != 0
        if moment == COLLECTING:
            kept = {
                path: path.stat().st_mtime_ns for path in stormy.glob("results/cache/counts/*/*")
            }
    run(stormy)
    assert_same(MEASURES, finished, stormy)
    assert (finished / PAGE).read_text() == (stormy / PAGE).read_text()
    assert len(kept) == 2 * SMALL["imbalance"]["seeds"]  # The control has a grid too.
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert not list(stormy.rglob("*.partial"))


@pytest.mark.parametrize("first", [(*SKEWCAST, "run"), SNAKEMAKE], ids=["skewcast", "snakemake"])
def test_a_second_run_is_refused_while_the_first_lives(tmp_path, first):
    with running(configure(tmp_path), "logs/prepare/*.log", first) as process:
        os.killpg(process.pid, signal.SIGSTOP)
        second = run(tmp_path, check=False)
        assert second.returncode != 0
        assert "Directory cannot be locked" in second.stdout
        assert run(tmp_path, check=False, launcher=SNAKEMAKE).returncode != 0


def test_plain_snakemake_needs_one_unlock_after_a_kill(tmp_path):
    with running(configure(tmp_path), "logs/prepare/*.log", SNAKEMAKE):
        pass
    assert "--unlock" in run(tmp_path, MEASURES, check=False, launcher=SNAKEMAKE).stdout
    run(tmp_path, "--unlock", launcher=SNAKEMAKE)
    run(tmp_path, COUNTS, launcher=SNAKEMAKE)
    assert (tmp_path / "results/imbalance/counts.npz").exists()


def test_a_full_disk_is_named_and_the_run_finishes_once_there_is_room(tmp_path, finished):
    private = ["unshare", "--map-root-user", "--mount"]
    mount = ["mount", "-t", "tmpfs", "none", tmp_path]
    if not shutil.which("unshare") or subprocess.run([*private, *mount]).returncode:
        pytest.skip("Needs a mount namespace, for a small disk of its own.")
    script = """
        mkdir results && mount -t tmpfs -o size=60k none results
        "$@" && echo "It fitted."
        mount -o remount,size=20m results
        "$@" && cp results/imbalance/measures.parquet .
    """
    launcher = [*private, "sh", "-c", script, "sh", *SKEWCAST, "run"]
    output = run(configure(tmp_path), MEASURES, launcher=launcher).stdout
    assert "the disk is full" in output
    assert "It fitted." not in output
    assert "Traceback" not in output
    assert_same("measures.parquet", tmp_path, finished / "results/imbalance")


def test_a_job_uses_one_thread_whatever_the_shell_says(tmp_path):
    (tmp_path / "probe.py").write_text(
        "import joblib, threadpoolctl\n"
        "from sklearn.naive_bayes import GaussianNB\n"
        "class Probe(GaussianNB):\n"
        "    def fit(self, X, y):\n"
        "        pools = [pool['num_threads'] for pool in threadpoolctl.threadpool_info()]\n"
        "        print('threads', max(*pools, joblib.cpu_count()))\n"
        "        return super().fit(X, y)\n"
    )
    many = {"OMP_NUM_THREADS": "4", "OPENBLAS_NUM_THREADS": "4", "PYTHONPATH": str(tmp_path)}
    configure(tmp_path, imbalance={"seeds": 1, "classifier": {"name": "probe.Probe"}})
    run(tmp_path, COUNTS, env=os.environ | many)
    logs = "".join(log.read_text() for log in tmp_path.glob("logs/grid/*/*.log"))
    assert {line for line in logs.splitlines() if "threads" in line} == {"threads 1"}


def test_the_lock_and_files_of_a_run_that_imports_the_workflow_are_never_cleared(tmp_path):
    configure(tmp_path)
    with running(tmp_path, "logs/prepare/*.log"):
        pass  # A dead run's mark must not cover the next one's locks.
    run(tmp_path, "--unlock", launcher=SNAKEMAKE)
    (tmp_path / "outer.smk").write_text(
        f"module study:\n    snakefile: {str(ROOT / 'Snakefile')!r}\nuse rule * from study\n"
    )
    outer = [*SNAKEMAKE[:-1], "outer.smk", MEASURES, "--rerun-incomplete"]
    with (
        running(tmp_path, "logs/grid/*/*.log", outer) as process,
        atomic(tmp_path / "results/a") as a,
    ):
        os.killpg(process.pid, signal.SIGSTOP)
        a.write_text("being written")
        locks = list(tmp_path.glob(".snakemake/locks/*"))
        assert all(map(only_looks, ("--version", "--list-rules", "--dry-r")))
        run(tmp_path, "-pn")
        assert run(tmp_path, check=False).returncode != 0
        assert locks
        assert all(path.exists() for path in [*locks, a])


def test_another_machines_locks_are_left_alone(tmp_path, monkeypatch):
    with running(configure(tmp_path), "logs/prepare/*.log"):
        pass
    with monkeypatch.context() as patch:
        patch.setattr("platform.node", lambda: "another login node")
        assert not clear_dead_runs(tmp_path)
    assert clear_dead_runs(tmp_path)
