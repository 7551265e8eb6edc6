"""The files that ship with skewcast: the workflow, its config and its datasets."""

from functools import cache
from pathlib import Path
from typing import Any

from skewcast._utils.yaml_files import read_yaml


def workflow_root() -> Path:
    """Return the folder that holds the Snakefile.

    An editable install also has a frozen copy of the workflow, so the checkout takes precedence.
    """
    package = Path(__file__).resolve().parents[1]
    checkout = package.parents[1]
    in_checkout = package.parent.name == "src" and (checkout / "Snakefile").is_file()
    return checkout if in_checkout else package / "_workflow"


def snakefile() -> str:
    """Return the path of skewcast's Snakemake workflow.

    Give the path to Snakemake's `include` or `module` directive, to use the studies in a workflow
    of your own.

    Returns
    -------
    path : str
        The absolute path of the Snakefile that ships with skewcast.

    Examples
    --------
    >>> from pathlib import Path
    >>> from skewcast import snakefile
    >>> Path(snakefile()).name
    'Snakefile'
    """
    return str(workflow_root() / "Snakefile")


@cache
def bundled_config() -> dict[str, Any]:
    """Return the default config. All callers share one mapping, so none may change it."""
    return read_yaml(workflow_root() / "config.yaml")
