"""Writing a command's files loses nothing that was there."""

import os
from pathlib import Path

import pytest
from support.commands import skewcast
from support.configs import loans

from skewcast.storage import results as storage

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize(
    "command",
    [
        "audit - --prediction repaid --html in.csv",
        "mitigate - --score income --share 0.3 --favourable 1 --output in.csv",
    ],
)
def test_the_file_behind_standard_input_is_not_overwritten(command, monkeypatch):
    loans().to_csv("in.csv", index=False)
    content = Path("in.csv").read_bytes()
    with open("in.csv") as file:
        monkeypatch.setattr("sys.stdin", file)
        assert "would overwrite" in skewcast(f"{command} --protected gender").error
    assert Path("in.csv").read_bytes() == content


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755])
def test_a_replaced_file_keeps_its_mode_and_is_never_more_open(mode):
    Path("page.html").touch()
    Path("page.html").chmod(mode)
    with storage.atomic("page.html") as partial:
        partial.write_text("new")
        assert partial.stat().st_mode & 0o777 & ~mode == 0
    assert (Path("page.html").stat().st_mode & 0o777, Path("page.html").read_text()) == (
        mode,
        "new",
    )


def test_a_model_is_not_replaced_if_its_page_cannot_be_written(monkeypatch):
    def full_disk(descriptor):
        if os.pread(descriptor, 2, 0) == b"<!":
            raise OSError(28, "No space left on device")

    loans(900)[["gender", "income", "repaid"]].to_csv("in.csv", index=False)
    Path("model.pkl").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    flags = "--protected gender --target repaid --favourable yes --save model.pkl --html page.html"
    assert "the disk is full" in skewcast(f"alternatives in.csv {flags}").error
    assert sorted(os.listdir()) == ["in.csv", "model.pkl"]
    assert Path("model.pkl").read_text() == "old"


@pytest.mark.parametrize("flag", ["--summary", "--html"])
def test_a_page_is_not_written_under_another_formats_name(flag):
    loans().to_csv("in.csv", index=False)
    audit = "audit in.csv --protected gender --prediction repaid --favourable yes"
    assert "name it out.html" in skewcast(f"{audit} {flag} out.pdf").error
    assert not Path("out.pdf").exists()
