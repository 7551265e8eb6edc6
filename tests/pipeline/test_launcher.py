from types import SimpleNamespace

import pytest
from snakemake.scheduling.job_scheduler import JobRateLimiter
from snakemake.settings.types import MaxJobsPerTimespan

from skewcast.pipeline.launcher import drop_default_rate_limit


@pytest.mark.parametrize(
    ("rate", "is_local", "is_kept"), [(100, True, False), (5, True, True), (100, False, True)]
)
def test_only_the_default_rate_limit_of_a_local_run_is_dropped(rate, is_local, is_kept):
    scheduler = SimpleNamespace(job_rate_limiter=JobRateLimiter(MaxJobsPerTimespan(rate)))
    drop_default_rate_limit(SimpleNamespace(scheduler=scheduler, local_exec=is_local))
    assert (scheduler.job_rate_limiter is not None) == is_kept
