"""Pack the stored results into a small zip file that can redraw every table and figure."""

import hashlib
import json
import re
import zipfile
import zlib
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from skewcast._utils.bundled import bundled_config
from skewcast._utils.errors import SkewcastError
from skewcast._utils.yaml_files import overlay, read_yaml
from skewcast.pipeline.registry import STUDIES, stored_cases, study_named
from skewcast.storage.files import atomic
from skewcast.storage.results import FORMAT_VERSION, check_version, read_stored, write_stored
from skewcast.storage.sharing import origins_in, shareable

_STORED = {key: STUDIES[key].stored for key in bundled_config() if key in STUDIES}
"""The path of each study's stored result, in the order of the bundled config."""
_CONFIG = "config.yaml"
_MANIFEST = "manifest.json"


def pack(folder: Path, archive: Path) -> list[str]:
    """Write the stored results of `folder` to a zip file, and return the packed studies' names.

    The archive holds counts and scores, and no row of any dataset.
    """
    if archive.exists():
        raise SkewcastError(f"{archive} exists already. Delete it, or choose another name.")
    records = {
        study: read_stored(folder / path)[1]
        for study, path in _STORED.items()
        if (folder / path).is_file()
    }
    if not records:
        raise SkewcastError(
            f"There are no stored results in {folder.resolve()}. Run a study first."
        )
    # Rebuild the config from what the results record. The folder's config file may have been edited
    # since the run, or overridden on the command line.
    sections = [shareable(record["config"]) for record in reversed(records.values())]
    config = reduce(overlay, sections, {"format_version": 1, "studies": list(records)})
    config |= _figure_settings(folder)
    files = {_STORED[study]: _shared(folder / _STORED[study], records[study]) for study in records}
    for case in stored_cases(folder):
        path = study_named(case).stored
        files[path] = _shared(folder / path, read_stored(folder / path)[1])
    files[_CONFIG] = yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode()
    manifest = {
        "format_version": FORMAT_VERSION,
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
        "data": {o["file"]: o["sha256"] for record in records.values() for o in origins_in(record)},
        "versions": {study: record["versions"] for study, record in records.items()},
    }
    files[_MANIFEST] = json.dumps(manifest, indent=2).encode()
    with atomic(archive) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return list(records)


def unpack(archive: Path, folder: Path) -> None:
    """Extract an archive into `folder`, without overwriting any file.

    Every file is checked against its hash before the first one is written.
    """
    try:
        with zipfile.ZipFile(archive) as packed:
            manifest = json.loads(packed.read(_MANIFEST))
            check_version(archive, manifest["format_version"])
            # Extract only known names, so that an archive cannot write outside the folder.
            names = [name for name in manifest["files"] if _is_known(name)]
            files = {name: packed.read(name) for name in names}
    except (zipfile.BadZipFile, zlib.error, KeyError, json.JSONDecodeError) as error:
        raise SkewcastError(
            f"{archive} is damaged, or was not made by `skewcast pack`: {error}"
        ) from error
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != manifest["files"][name]:
            raise SkewcastError(f"{archive} is damaged: {name} does not match its hash.")
        if (folder / name).exists():
            raise SkewcastError(f"{folder / name} exists already. Unpack into an empty folder.")
    for name, content in files.items():
        with atomic(folder / name) as partial:
            partial.write_bytes(content)


def _figure_settings(folder: Path) -> dict[str, Any]:
    """Return the settings that the figures were last drawn with, or else those in the config."""
    if drawn := list(folder.glob("results/*/figures.json")):
        return {"figures": read_yaml(max(drawn, key=lambda path: path.stat().st_mtime))}
    config = read_yaml(folder / _CONFIG) if (folder / _CONFIG).is_file() else {}
    return {"figures": config["figures"]} if "figures" in config else {}


def _is_known(name: str) -> bool:
    """Tell whether `pack` could have written a file with this name."""
    case = re.fullmatch(r"results/comparison/(\w[\w .+-]*)/counts\.npz", name)
    return bool(case) or name in (_CONFIG, *_STORED.values())


def _shared(path: Path, record: dict[str, Any]) -> bytes:
    """Return the bytes of a stored result, without the parts of its record that are private."""
    if shareable(record) == record:
        return path.read_bytes()
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        write_stored(copy, read_stored(path)[0], shareable(record))
        return copy.read_bytes()
