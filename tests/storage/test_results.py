import errno

import numpy as np
import pandas as pd
import pytest

from skewcast import SkewcastError
from skewcast.storage import files, results

VALUES = np.random.default_rng(0).random(2000)
FORMATS = [
    (results.write_arrays, results.read_arrays, {"x": VALUES}),
    (results.write_frame, results.read_frame, pd.DataFrame({"x": VALUES})),
]


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(("write", "read", "contents"), FORMATS)
def test_round_trip(tmp_path, write, read, contents):
    write(tmp_path / "f", contents, {"note": "é"})
    stored, metadata = read(tmp_path / "f")
    assert (stored["x"] == VALUES).all()
    assert metadata == {"note": "é"}


@pytest.mark.parametrize("damage", [flipped, lambda content: content[:-40], lambda content: b""])
@pytest.mark.parametrize(("write", "read", "contents"), FORMATS)
def test_damage_is_noticed(tmp_path, write, read, contents, damage):
    path = tmp_path / "f"
    write(path, contents)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(SkewcastError, match="f is damaged"):
        read(path)


@pytest.mark.parametrize(("write", "read", "contents"), FORMATS)
def test_a_newer_format_is_refused(tmp_path, monkeypatch, write, read, contents):
    with monkeypatch.context() as patch:
        patch.setattr(results, "FORMAT_VERSION", results.FORMAT_VERSION + 1)
        write(tmp_path / "f", contents)
    with pytest.raises(SkewcastError, match="Upgrade skewcast"):
        read(tmp_path / "f")


def test_a_full_disk_is_named_and_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    files.write_text(tmp_path / "f", "old")
    monkeypatch.setattr(files.os, "fsync", no_space)
    with pytest.raises(SkewcastError, match="the disk is full"):
        files.write_text(tmp_path / "f", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]
