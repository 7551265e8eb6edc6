"""The files that ship with skewcast: the workflow, its config and its datasets."""

from functools import cache
from pathlib import Path
from typing import Any

from skewcast._utils.yaml_files import read_yaml


def workflow_root() -> Path:
    """The folder with the Snakefile.

    An editable install also holds a frozen copy of the workflow, so the checkout comes first.
    """
    package = Path(__file__).resolve().parents[1]
    checkout = package.parents[1]
    in_checkout = package.parent.name == "src" and (checkout / "Snakefile").is_file()
    return checkout if in_checkout else package / "_workflow"


def snakefile() -> str:
    """The workflow's path, for Snakemake's `include` and `module`."""
    return str(workflow_root() / "Snakefile")


@cache
def bundled_config() -> dict[str, Any]:
    """The defaults. All callers get the same mapping, so none may change it."""
    return read_yaml(workflow_root() / "config.yaml")
