import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from snakemake.scheduling.job_scheduler import JobRateLimiter
from snakemake.settings.types import MaxJobsPerTimespan
from support.configs import ROOT

from skewcast import __version__
from skewcast.pipeline.launcher import drop_default_rate_limit
from skewcast.studies.config import read_yaml
from skewcast.studies.fingerprints import imported_names, sources, without_prose
from skewcast.studies.registry import STUDIES

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_conda_environments_have_what_the_jobs_depend_on():
    main, mitigation = (read_yaml(ROOT / f"envs/{n}.yaml") for n in ("environment", "mitigation"))
    *shared, from_pypi = mitigation["dependencies"]
    assert set(shared) <= set(main["dependencies"])
    conda = {item.replace("-base", "") for item in [*main["dependencies"], *from_pypi["pip"]]}
    wanted = {item for item in PROJECT["dependencies"] if not re.match("snakemake|.*;", item)}
    assert conda == {f"python{PROJECT['requires-python']}", *wanted}
    assert main["channels"] == mitigation["channels"] == ["conda-forge"]


def test_fairlearns_environment_has_what_its_two_scripts_import():
    main, own = (read_yaml(ROOT / f"envs/{n}.yaml") for n in ("environment", "mitigation"))
    absent = [item for item in main["dependencies"] if item not in own["dependencies"]]
    absent = {Requirement(item.replace("-base", "")).name for item in absent}
    modules = [
        module
        for module, packages in packages_distributions().items()
        if absent & set(map(canonicalize_name, packages))
    ]
    assert "seaborn" in modules
    lines = [f"import sys; sys.modules.update(dict.fromkeys({modules}))"]
    for study in ("mitigation", "alternatives"):
        script = (ROOT / f"scripts/{study}_run.py").read_text()
        lines += [f"import {name}" for name in re.findall(r"^from (\S+)", script, re.MULTILINE)]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], check=True)


def test_the_pins_satisfy_the_project_and_name_no_index():
    lines = [line for path in ROOT.glob("envs/*.txt") for line in path.read_text().splitlines()]
    pins = [re.match(r"([\w-]+)==(\S+)", line).groups() for line in lines]
    extras = [item for extra in PROJECT["optional-dependencies"].values() for item in extra]
    for requirement in map(Requirement, PROJECT["dependencies"] + extras):
        versions = [version for name, version in pins if name == requirement.name]
        assert versions, requirement
        if requirement.marker:  # Only one of the pins is for its platform.
            versions = [min(versions, key=Version)]
        assert all(version in requirement.specifier for version in versions), requirement


def test_the_cluster_profile_keeps_the_default_ones_settings():
    default, slurm = (
        read_yaml(ROOT / f"profiles/{name}/config.yaml") for name in ("default", "slurm")
    )
    assert default.items() <= slurm.items()


def test_the_cluster_profile_sizes_every_rule_that_is_submitted():
    text = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    rules = re.findall(r"^rule (\w+):\n((?: .*\n)+)", text, flags=re.MULTILINE)
    submitted = {name for name, body in rules if "localrule: True" not in body}
    assert "compas" not in submitted
    assert submitted == set(read_yaml(ROOT / "profiles/slurm/config.yaml")["set-resources"])


def test_there_is_one_version():
    assert __version__ == PROJECT["version"] == read_yaml(ROOT / "CITATION.cff")["version"]


@pytest.mark.parametrize(
    "script",
    [
        "prepare",
        "neighbors",
        "grid",
        "mutate",
        "fit",
        "adversarial_run",
        "mitigation_run",
        "alternatives_run",
        "backtest_run",
    ],
)
def test_no_costly_job_depends_on_code_that_only_presents(script):
    files = [str(file.relative_to(ROOT)) for file in sources(script)]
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


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_every_link_in_the_docs_leads_somewhere(page):
    for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    ("rate", "is_local", "is_kept"), [(100, True, False), (5, True, True), (100, False, True)]
)
def test_only_the_default_rate_limit_of_a_local_run_is_dropped(rate, is_local, is_kept):
    scheduler = SimpleNamespace(job_rate_limiter=JobRateLimiter(MaxJobsPerTimespan(rate)))
    drop_default_rate_limit(SimpleNamespace(scheduler=scheduler, local_exec=is_local))
    assert (scheduler.job_rate_limiter is not None) == is_kept


def test_every_study_has_its_captions():
    for study in STUDIES:
        rules = (ROOT / "workflow" / "rules" / f"{study}.smk").read_text()
        for names in re.findall(rf'(?:table|figure)_files\("{study}", ("[^=)]+)\)', rules):
            for name in re.findall(r'"(\w+)"', names):
                assert (ROOT / "workflow" / "report" / study / f"{name}.rst").is_file()
