import re
import subprocess
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from pandas.compat._optional import VERSIONS as PANDAS_NEEDS
from support.configs import ROOT

from skewcast import __version__
from skewcast._utils.yaml_files import read_yaml
from skewcast.pipeline.registry import STUDIES

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_conda_environments_have_what_the_jobs_depend_on():
    main, mitigation = (read_yaml(ROOT / f"envs/{n}.yaml") for n in ("environment", "mitigation"))
    *shared, from_pypi = mitigation["dependencies"]
    assert set(shared) <= set(main["dependencies"])
    conda = {item.replace("-base", "") for item in [*main["dependencies"], *from_pypi["pip"]]}
    wanted = {item for item in PROJECT["dependencies"] if not re.match("snakemake|.*;", item)}
    assert conda == {f"python{PROJECT['requires-python']}", *wanted}
    assert main["channels"] == mitigation["channels"] == ["conda-forge"]


def test_fairlearns_environment_has_what_its_two_experiments_import():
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
    lines += re.findall(r"^from .*", (ROOT / "scripts/run_repeat.py").read_text(), re.MULTILINE)
    lines += [f"import {STUDIES[key].package}.experiment" for key in ("mitigation", "alternatives")]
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


def test_pandas_writes_latex_with_the_oldest_jinja2_that_the_project_allows():
    (requirement,) = (Requirement(x) for x in PROJECT["dependencies"] if x.startswith("jinja2"))
    (oldest,) = requirement.specifier
    assert Version(oldest.version) >= Version(PANDAS_NEEDS["jinja2"])


def test_the_cluster_profile_keeps_the_default_ones_settings():
    default, slurm = (
        read_yaml(ROOT / f"profiles/{name}/config.yaml") for name in ("default", "slurm")
    )
    assert default.items() <= slurm.items()


def test_the_cluster_profile_sizes_the_shared_rules_and_names_no_other_than_are_submitted():
    def submitted(*files):
        text = "".join(
            path.read_text() for f in files for path in ROOT.glob(f"workflow/rules/{f}.smk")
        )
        rules = re.findall(
            r"^(?:rule|use rule analyse as) (\w+).*:\n((?: .*\n)+)", text, flags=re.MULTILINE
        )
        return {name for name, body in rules if "localrule: True" not in body} - {"analyse"}

    sized = set(read_yaml(ROOT / "profiles/slurm/config.yaml")["set-resources"])
    assert submitted("data", "grid", "imbalance", "studies") <= sized <= submitted("*")
    assert "fetch" not in submitted("*")


def test_there_is_one_version():
    assert __version__ == PROJECT["version"] == read_yaml(ROOT / "CITATION.cff")["version"]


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


def test_no_folder_of_the_library_is_a_heap():
    sizes = Counter(file.parent for file in ROOT.glob("src/**/*.py"))
    assert max(sizes.values()) <= 15
