import pandas as pd
import pytest
from support.runs import MEASURES, STUDIES, configure, run

pytestmark = pytest.mark.conda


def test_every_study_runs_in_the_conda_environments(tmp_path):
    local = configure(tmp_path / "local")
    conda = configure(tmp_path / "conda", studies=STUDIES)
    run(local, MEASURES)
    output = run(conda, "--sdm", "conda").stdout
    assert output.count("Creating conda environment") == 2
    assert (conda / "results/report.html").read_text().count("<h2") == len(STUDIES)
    # Other builds of the libraries may round a measure differently.
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(folder / MEASURES) for folder in (local, conda)), rtol=1e-12
    )
