"""`skewcast init`: writing a config for a user's file, as changes to the bundled config."""

import re
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from skewcast._utils.bundled import bundled_config, workflow_root
from skewcast._utils.errors import SkewcastError, rows
from skewcast._utils.yaml_files import in_one_line
from skewcast.data.datasets.dataset import Dataset
from skewcast.data.datasets.definition import DatasetConfig, ReadConfig
from skewcast.data.datasets.preparation import prepare
from skewcast.data.groups import band_edges
from skewcast.data.outcomes import favourable_code
from skewcast.data.people import find_people
from skewcast.data.questions import settled
from skewcast.data.reader.spec import Spec
from skewcast.data.reader.table import columns_at_hand
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import is_rare
from skewcast.pipeline.config import validate
from skewcast.pipeline.planning import Planner
from skewcast.storage.files import write_text
from skewcast.storage.results import FORMAT_VERSION
from skewcast.studies.imbalance.attributes import attributes, roles
from skewcast.studies.imbalance.config import MAX_GROUP_COUNTS
from skewcast.studies.imbalance.grid import mixes

_NAME = "own"
_SNAKEFILE = """import skewcast


include: skewcast.snakefile()


rule default:  # An included file cannot set the default target.
    input:
        rules.all.input,
    localrule: True
"""
_MIN_CATEGORY_ROWS = 30
"""The fewest rows with which a category can be resampled in the imbalance study."""
_MAX_LEFT_OUT = 0.05
"""The largest share of the rows that is dropped, without asking, to remove tiny categories."""
_HEADER = """\
# A skewcast study. Run it in this folder with: skewcast run --cores 2
# This file holds only what differs from skewcast's own config.yaml, which explains every key.
"""
_DATASET_COMMENTS = {
    "positive": "the target's positive label",
    "favourable": "the label that a person would want",
    "protected": "rows of unlisted categories are left out; for numbers, use bands: [25, 45]",
    "person_id": "the column that says which rows are one person",
    "categorical": "numeric columns that hold codes; text columns need not be listed",
    "ignore": "columns not to learn from, such as any that give the target away",
    "missing_values": "texts that stand for a missing value, as a blank cell does",
}


def create(folder: Path, data: Path, spec: Spec) -> list[str]:
    """Check that the file suits the studies, write `config.yaml`, and return notes for the user."""
    path = folder / "config.yaml"
    if path.exists() or path.is_symlink():
        raise SkewcastError(f"{path} exists already, and init overwrites nothing.")
    if str(data) == "-" or (data.exists() and not (data.is_file() or data.is_dir())):
        raise SkewcastError(f"A study reads its data again, so it needs a file. {data} is a pipe.")
    if re.search("[\udc80-\udcff]", str(data.resolve())):
        raise SkewcastError(f"The path {data} is not UTF-8, so a config cannot name it. Rename it.")
    file, inside = data.resolve(), folder.resolve()
    relative = str(file.relative_to(inside) if file.is_relative_to(inside) else file)
    table, dataset, (prepared, notes) = settled(data, spec, partial(_entry, file=relative))
    schema = prepared.schema
    names = schema.protected
    if len(names) == 1:
        notes.append("The imbalance study needs two protected columns, so it is left out.")
    mutated = dataset["protected"] if len(names) > 1 else []
    remarks = list(filter(None, (_drop_tiny_categories(item, prepared) for item in mutated)))
    if remarks:
        prepared, notes = prepare(table.frame, _definition(dataset))
        notes += remarks
    text = _HEADER + _as_yaml(_settings(prepared, notes)) + _dataset_section(dataset)
    planner = Planner(validate(yaml.safe_load(text)))
    for study in planner.config.studies:
        planner.plan(study)
    write_text(path, text)
    profile = Path("profiles/default/config.yaml")
    for_snakemake = {
        Path("Snakefile"): _SNAKEFILE,
        profile: (workflow_root() / profile).read_text(),
    }
    if not any((folder / name).exists() for name in (*for_snakemake, Path("workflow/Snakefile"))):
        for name, content in for_snakemake.items():
            write_text(folder / name, content)
    return [*notes, f"{len(prepared):,} rows. The predictors are {', '.join(schema.predictors)}."]


def _entry(
    table: UserTable, file: str
) -> tuple[UserTable, dict[str, Any], tuple[Dataset, list[str]]]:
    """Return the table, its entry for the config, and the prepared dataset with its notes.

    The entry leaves out the keys that have their default values.
    """
    spec, outcomes = table.spec, table.target()
    labels = list(outcomes.cat.categories)
    people = find_people(table)
    edges = band_edges(spec.bands, [str(each.name) for each in people.classes])
    read = {key: value for key, value in spec.stated().items() if key in ReadConfig.model_fields}
    for key in read.keys() & {"blank", "relabel"}:
        read[key] = {name: read[key][name] for name in columns_at_hand(table.frame, spec, key)}
    entry = {
        "file": file,
        "read": read | ({"names": list(spec.names)} if spec.names else {}),
        "target": outcomes.name,
        "positive": labels[1],
        "favourable": spec.favourable and labels[favourable_code(spec.favourable, labels)],
        "protected": [
            {"column": each.name, "bands": edges[each.name]}
            if each.name in edges
            else {"column": each.name, "classes": list(each.cat.categories)}
            for each in people.classes
        ],
        "person_id": table.reading().get("person_id", spec.person_id),
        "categorical": columns_at_hand(table.frame, spec, "categorical"),
        "ignore": columns_at_hand(table.frame, spec, "ignore"),
        "missing_values": table.missing,
    }
    dataset = {key: value for key, value in entry.items() if value}
    return table, dataset, prepare(table.frame, _definition(dataset))


def _definition(dataset: dict[str, Any]) -> DatasetConfig:
    return validate({"datasets": {_NAME: dataset}}).datasets[_NAME]


def _drop_tiny_categories(attribute: dict[str, Any], data: Dataset) -> str | None:
    """Remove an attribute's tiny categories from its entry, if that loses few rows.

    Return a note on what was done or what the user must do, or None if no category is tiny.
    """
    name = attribute["column"]
    labels = data.schema.nominal[name]
    sizes = dict(zip(labels, np.bincount(data.column(name), minlength=len(labels)), strict=True))
    if not (small := {label: n for label, n in sizes.items() if n < _MIN_CATEGORY_ROWS}):
        return None
    listed = ", ".join(f"{label!r} ({rows(int(n))})" for label, n in small.items())
    start = f"These categories of {name!r} are too small to be resampled: {listed}."
    if "bands" in attribute:
        return f"{start} Choose wider bands before you run it."
    if len(labels) - len(small) < 2 or sum(small.values()) > _MAX_LEFT_OUT * len(data):
        return f"{start} Merge categories in the config before you run it, as in {{both: [a, b]}}."
    attribute["classes"] = [label for label in labels if label not in small]
    return f"{start} The config leaves those rows out. You could merge them into another instead."


def _settings(data: Dataset, notes: list[str]) -> dict[str, Any]:
    """Return the studies' settings for this dataset by dotted key, adding to `notes`."""
    schema = data.schema
    names = schema.protected
    sets = [[name] for name in names] + ([names] if len(names) > 1 else [])
    settings: dict[str, Any] = {
        "studies": ["adversarial"],
        "adversarial.dataset": _NAME,
        "adversarial.preset": "corrected",
        "adversarial.optimize": sets,
        "adversarial.measure": sets,
        "adversarial.experiments": [{"epochs": 30, "batch_size": 128, "attack_points": 10}],
        "adversarial.repeats": 3,
        "adversarial.iterations": 20,
        "mitigation.cases": [{"dataset": _NAME, "attributes": names}],
        "mitigation.paper_text": None,
    }
    if len(names) == 1:
        return settings
    # Of the first two columns, the one with fewer categories acts as the paper's binary attribute.
    share, distribution = sorted(names[:2], key=lambda name: len(schema.nominal[name]))
    further = names[2:]
    attributes(names, roles(names, share, distribution, further))  # Refuses names that clash.
    sizes = np.bincount(data.column(distribution), minlength=len(schema.nominal[distribution]))
    own = {"name": "own", "shares": (sizes / len(data)).round(6).tolist(), "rotate": False}
    own_share = min(filter(None, np.bincount(data.column(share)).tolist())) / len(data)
    defaults = bundled_config()["imbalance"]
    if is_rare(data.target.mean()):
        settings["imbalance.classifier.threshold"] = "base_rate"
        notes.append("One outcome is rare, so the threshold is the share of positives, not 0.5.")
    distributions: list[Any] = [*defaults["distributions"], own]
    shares = sorted({*defaults["shares"], float(f"{own_share:.2g}")})
    per_seed = len(mixes(distributions, len(sizes))) * len(shares) * prod(schema.levels(names))
    if further and (seeds := max(MAX_GROUP_COUNTS // per_seed, 1)) < defaults["seeds"]:
        settings["imbalance.seeds"] = seeds
        notes.append(f"With so many groups, the grid can have only {seeds} seeds.")
    return settings | {
        "imbalance.distributions": distributions,
        "imbalance.shares": shares,
        "studies": ["imbalance", "adversarial"],
        "imbalance.dataset": _NAME,
        "imbalance.distribution_attribute": distribution,
        "imbalance.share_attribute": share,
        "imbalance.further_attributes": further,
        "imbalance.protocol": "split_first",
        "imbalance.scoring.empty_groups": "in_data",
    }


def _as_yaml(settings: dict[str, Any]) -> str:
    """Return settings with dotted keys as YAML, with one line for each setting."""
    sections: dict[str, dict[str, Any]] = {}
    for path, value in settings.items():
        if path != "studies":
            section, key, *inner = path.split(".")
            sections.setdefault(section, {})[key] = {inner[0]: value} if inner else value
    lines = [f"format_version: {FORMAT_VERSION}", f"studies: {in_one_line(settings['studies'])}"]
    for section, values in sections.items():
        lines += ["", f"{section}:", *(f"  {key}: {in_one_line(x)}" for key, x in values.items())]
    return "\n".join(lines) + "\n"


def _dataset_section(dataset: dict[str, Any]) -> str:
    """Return the config's `datasets` section as YAML, with comments that explain its keys."""
    lines = ["", "datasets:", f"  {_NAME}:"]
    for key, value in dataset.items():
        comment = f"  # {_DATASET_COMMENTS[key]}" if key in _DATASET_COMMENTS else ""
        if key == "protected":
            lines += [f"    {key}:{comment}", *(f"      - {in_one_line(item)}" for item in value)]
        else:
            lines.append(f"    {key}: {in_one_line(value)}{comment}")
    return "\n".join(lines) + "\n"
