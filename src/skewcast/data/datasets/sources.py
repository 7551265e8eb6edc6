"""Download and open published datasets. No file is parsed before its hash has been checked."""

import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from skewcast._utils.bundled import workflow_root
from skewcast._utils.errors import SkewcastError
from skewcast.data.datasets.definition import PICKLED, SourceConfig, bundled_sources
from skewcast.storage.files import atomic, file_sha256


def fetch(sources: Mapping[str, SourceConfig], destination: str) -> None:
    """Download the file that these datasets share."""
    source = next(iter(sources.values()))
    with TemporaryDirectory() as folder:
        try:
            file = _download(source, Path(folder))
            if file_sha256(file) != source.sha256:
                raise ValueError("it does not have the sha256 in the config")
        except (OSError, ValueError) as error:
            copies = (f"{s.table_name} as datasets.{name}.file" for name, s in sources.items())
            raise SkewcastError(
                f"Could not download {source.url or f'{source.wheel} from PyPI'}: {error}. Get it "
                f"on another machine, and save it as {destination}. Or name your own copy of "
                f"{', '.join(copies)} in the config."
            ) from error
        with atomic(destination) as partial:
            shutil.copyfile(file, partial)


@contextmanager
def table_file(source: SourceConfig, download: str | None) -> Iterator[Path]:
    """Yield the path of the source's table, extracted from its archive if necessary.

    The hash of a download is checked again here, because a user may have saved the file by hand.
    """
    path = Path(download or workflow_root() / "data" / str(source.path))
    if not path.is_file() or file_sha256(path) != source.sha256:
        remedy = "Delete it and run again" if download else "Restore it, or reinstall skewcast"
        raise SkewcastError(f"{path} is missing, or does not match its hash. {remedy}.")
    if source.member is None:
        yield path
        return
    with TemporaryDirectory() as folder, zipfile.ZipFile(path) as archive:
        if source.member not in archive.namelist():
            raise SkewcastError(f"{source.url or source.wheel} has no member {source.member}.")
        file = Path(archive.extract(source.member, folder))
        # A pickle can run code, so only one from a wheel that skewcast itself names is loaded.
        trusted = {each.sha256 for each in bundled_sources().values()}
        if file.name.endswith(PICKLED) and source.sha256 in trusted:
            import pandas as pd

            pd.read_pickle(file, compression="xz").to_csv(file, index=False)
        yield file


def _download(source: SourceConfig, folder: Path) -> Path:
    """Download a source into a folder, and return its path.

    A wheel comes from the user's own package index, and is neither installed nor run.
    """
    file = folder / (source.wheel or "download")
    if source.url:
        with urlopen(source.url, timeout=60) as response:
            file.write_bytes(response.read())
        return file
    requirement = "==".join(file.name.split("-")[:2])
    options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--retries=1"]
    command = [sys.executable, "-m", "pip", "download", *options, f"--dest={folder}", requirement]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(done.stdout, done.stderr)
    if not file.exists():
        raise ValueError(f"pip found no {requirement}")
    return file
