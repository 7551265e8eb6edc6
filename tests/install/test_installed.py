"""skewcast installed away from its checkout. Its dependencies come from the test environment."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest
import yaml
from support.configs import ROOT, loans
from support.released import text_in
from support.runs import SCHEDULE, copy_checkout

pytestmark = pytest.mark.slow

QUICK = {
    "imbalance": {"seeds": 1, "shares": [0.2, 0.5], "distributions": ["balance", "power_2"]},
    "adversarial": {"repeats": 1, "iterations": 2, "experiments": [SCHEDULE]},
}


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel_of(checkout):
    (checkout / "data" / "private.csv").write_text("must not ship")
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", checkout)
    (wheel,) = (checkout / "dist").glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "private" in name]
    return str(wheel.rename(checkout.parent / wheel.name))


def git_url_of(checkout):
    identity = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "-c",
        "commit.gpgsign=false",
    ]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
        call("git", *arguments, cwd=checkout)
    return f"git+{checkout.as_uri()}"


@pytest.fixture
def installed(request, tmp_path_factory):
    """The environment variables of a shell in which skewcast is installed."""
    folder = tmp_path_factory.mktemp("installed")
    package = request.param(copy_checkout(folder / "checkout"))
    venv.create(folder / "env", symlinks=True)
    (site,) = folder.glob("env/lib/*/site-packages")
    # Only the folder is added. Its own .pth files, which point to the checkout, are not read.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python, environment = folder / "env/bin/python", os.environ.copy()
    environment.pop("PYTHONPATH", None)
    environment["PATH"] = f"{python.parent}{os.pathsep}{environment['PATH']}"
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    call(python, "-m", "pip", "install", *options, package, env=environment)
    (folder / "checkout").rename(folder / "gone")
    where = "from skewcast._utils.bundled import workflow_root; print(workflow_root())"
    assert call(python, "-c", where, env=environment, cwd=folder).startswith(str(site))
    return environment


@pytest.mark.parametrize("installed", [git_url_of], indirect=True)
def test_awkward_names_stay_text_and_no_person_or_path_is_shared(installed, tmp_path):
    def skewcast(arguments, folder=tmp_path):
        return call("skewcast", *arguments.split(), cwd=folder, env=installed)

    table = loans().rename(columns={"region": "<région>_$1"})
    table["manager"] = ["Boss One", "BOSS ONE", "Boss Two", "Boss Three"] * 125
    table["id"] = ["Person One", "PERSON ONE", *(f"Person {i}" for i in range(498))]
    table.to_excel(tmp_path / "loans.xlsx", index=False)
    (tmp_path / "b{x}").mkdir()
    (tmp_path / "b{x}/p.csv").write_text(table.to_csv(index=False) + "\nExported by: Person Two\n")
    columns = "--protected gender <région>_$1 --target repaid"
    assert json.loads(skewcast(f"balance loans.xlsx {columns} --json"))["rows"] == 500
    audit = f"audit loans.xlsx {columns} --score income --threshold 50 --full"
    assert "Noise floor" in skewcast(audit)
    skewcast(f"init study --data b{{x}}/p.csv {columns}")
    (tmp_path / "quick.yaml").write_text(yaml.safe_dump(QUICK))
    skewcast("run --cores 2 --configfile ../quick.yaml", tmp_path / "study")
    skewcast("pack study.zip study")
    report = (tmp_path / "study/results/report.html").read_text()
    assert "gender × &lt;région&gt;_$1" in report
    assert "<région>" not in report
    assert "Preset corrected" in report
    for shared in (text_in(tmp_path / "study.zip"), report):
        assert "p.csv" in shared
        for secret in ("person one", "person two", "boss one", "boss two", "b{x}", str(tmp_path)):
            assert secret not in shared.lower()


@pytest.mark.parametrize("installed", [wheel_of], indirect=True)
def test_the_tutorials_commands_and_the_apis_examples_run(installed, tmp_path):
    tutorial = (ROOT / "docs" / "tutorial.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", tutorial, flags=re.DOTALL))
    output = call("bash", "-ec", script, cwd=tmp_path, env=installed)
    assert all(
        page in {p.name for p in tmp_path.rglob("*.html")} for page in ("audit.html", "report.html")
    )
    words = " ".join(output.split())
    for line in "".join(re.findall(r"```text\n(.*?)```", tutorial, flags=re.DOTALL)).splitlines():
        assert " ".join(line.split()) in words

    pages = "".join((ROOT / "docs" / page).read_text() for page in ("api.md", "migrating.md"))
    examples = re.findall(r"```python\n(.*?)```", pages, re.DOTALL)
    assert len(examples) >= 3
    call("python", "-c", "".join(examples), cwd=tmp_path, env=installed)
