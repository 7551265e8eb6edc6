"""One test for each group over all periods, which can find a drift that no two periods show."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from skewcast.data.disaggregation import Attribute
from skewcast.measures.counts import Floats
from skewcast.measures.deviations import all_alike
from skewcast.tools.audit.periods.changes import Rates
from skewcast.tools.audit.rates import Settings, favourable_counts
from skewcast.tools.audit.results import Trend


def trends_of(
    by_period: Sequence[Attribute], labels: Sequence[str], settings: Settings
) -> list[Trend]:
    """Test whether each group's favourable rate is the same in all periods.

    Groups with too few people for the test are left out.
    """
    rates = Rates.of([favourable_counts(each, settings) for each in by_period])
    trends = []
    for values, own, sizes in zip(by_period[0].groups, *map(np.transpose, rates), strict=True):
        positions = np.flatnonzero(sizes > 0)
        own, sizes = own[positions], sizes[positions]
        if np.isnan(p_value := all_alike(own, sizes)):
            continue
        course, ends = _course(positions, own, sizes)
        trends.append(
            Trend(
                columns=by_period[0].columns,
                values=list(values),
                course=course,
                periods=[labels[index] for index in positions[ends]],
                rates=own[ends].tolist(),
                p_value=p_value,
                p_adjusted=np.nan,
                flagged=False,
            )
        )
    return trends


def _course(
    positions: np.ndarray, rates: Floats, sizes: Floats
) -> tuple[Literal["rose", "fell", "varied"], list[int]]:
    """Return how a rate moved, and the indices of the two periods that show the movement best.

    The rate "rose" or "fell" if a straight line explains at least half of its variance, and the
    change from the first period to the last has the same direction. Otherwise it "varied", and the
    indices are those of its largest deviations below and above the mean.
    """
    deviations, times = (
        np.sqrt(sizes) * (each - np.average(each, weights=sizes)) for each in (rates, positions)
    )
    slope = deviations @ times
    is_straight = 2 * slope**2 >= (deviations @ deviations) * (times @ times)
    if is_straight and slope * (rates[-1] - rates[0]) > 0:
        return "rose" if slope > 0 else "fell", [0, -1]
    return "varied", [int(deviations.argmin()), int(deviations.argmax())]
