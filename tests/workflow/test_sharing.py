import io
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import yaml
from support.configs import loans
from support.runs import SCHEDULE, run

from skewcast.cli import main


def text_in(archive):
    """Everything but the counts themselves."""
    with zipfile.ZipFile(archive) as packed:
        files = {name: io.BytesIO(packed.read(name)) for name in packed.namelist()}
    readers = {
        ".npz": lambda file: str(np.load(file)["skewcast"]),
        ".parquet": lambda file: pq.read_schema(file).metadata[b"skewcast"].decode(),
    }
    return "".join(
        readers.get(Path(name).suffix, lambda file: file.read().decode())(file)
        for name, file in files.items()
    )


def test_no_name_or_path_reaches_a_report_or_an_archive(tmp_path):
    table = loans().assign(manager=["Boss One", "BOSS ONE", "Boss Two", "Boss Three"] * 125)
    table["id"] = ["Person One", "PERSON ONE", *(f"Person {i}" for i in range(498))]
    (data := tmp_path / "b{x}" / "p.csv").parent.mkdir()
    data.write_text(table.to_csv(index=False) + "\nExported by: Person Two\n")
    study, columns = tmp_path / "study", ["--target", "repaid", "--protected", "gender", "region"]
    assert main(["init", str(study), "--data", str(data), *columns]) == 0
    small = {
        "imbalance": {"seeds": 1, "shares": [0.2, 0.5], "distributions": ["balance", "power_2"]},
        "adversarial": {"repeats": 1, "iterations": 2, "experiments": [SCHEDULE]},
    }
    (study / "small.yaml").write_text(yaml.safe_dump(small))
    run(study, "--configfile", "small.yaml")
    assert main(["pack", str(tmp_path / "s.zip"), str(study)]) == 0
    for shared in (text_in(tmp_path / "s.zip"), (study / "results/report.html").read_text()):
        assert "north" in shared or "p.csv" in shared
        for secret in ("person one", "person two", "boss one", "boss two", "b{x}", str(tmp_path)):
            assert secret not in shared.lower()


def test_results_of_the_first_release_are_cleaned_when_they_are_packed(tmp_path):
    released = Path(__file__).parents[1] / "released" / "format_1" / "study.zip"
    assert main(["unpack", str(released), str(tmp_path)]) == 0
    assert main(["pack", str(tmp_path / "new.zip"), str(tmp_path)]) == 0
    assert '"rent"' in text_in(released)
    assert '"rent"' not in text_in(tmp_path / "new.zip")
    assert main(["unpack", str(tmp_path / "new.zip"), str(tmp_path / "again")]) == 0
